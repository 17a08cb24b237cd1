"""The controls of a run: the built-in ones, and a user's own."""

import inspect
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from mindseye.controls import Control
from mindseye.controls.planning import built_in
from mindseye.errors import InputError
from mindseye.registry.plugins import load_file, public_definitions

OwnControl = Control | type[Control] | str | PathLike[str]
"""A control, or a Python file of them."""


def load_controls(own: Sequence[OwnControl], max_samples: int) -> list[Control]:
    controls = built_in(max_samples)
    for entry in own:
        for definition in _in_file(Path(entry)) if isinstance(entry, str | PathLike) else [entry]:
            control = _made(definition)
            if control.name in (name for other in controls for name in (other.name, other.pool)):
                raise InputError(f"The name {control.name!r} is taken. Give the control another.")
            controls.append(control)
    return controls


def _in_file(path: Path) -> list[Any]:
    defined = public_definitions(load_file(path)).values()
    if not (found := [one for one in defined if inspect.isclass(one) and issubclass(one, Control)]):
        raise InputError(f"{path} defines no control: a subclass of `mindseye.Control`.")
    return found


def _made(definition: Any) -> Control:
    try:
        control = definition() if inspect.isclass(definition) else definition
    except TypeError as error:
        raise InputError(f"Cannot make the control {definition.__name__}: {error}") from error
    if not isinstance(control, Control) or not re.fullmatch(r"[\w-]+", getattr(control, "name", "")):
        raise InputError(
            f"{type(control).__name__} is no control. A control is a subclass of `mindseye.Control`, "
            "with a `name` of letters, digits and hyphens."
        )
    if type(control).run is Control.run:
        raise InputError(
            f"The control {control.name!r} needs `async def run(self, problem, session, setting)`."
        )
    return control
