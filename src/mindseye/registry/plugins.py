"""Users' Python files."""

import hashlib
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from mindseye.errors import InputError
from mindseye.tools.source import FILE_DIGEST


def load_file(path: Path) -> ModuleType:
    """Run the file as a module, once for each content."""
    try:
        source = path.expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    # Line ends are left out so that a run goes on from a checkout on another system.
    digest = hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:32]
    name = f"mindseye_user_{digest}"
    if name in sys.modules:
        return sys.modules[name]
    module = ModuleType(name)
    module.__file__ = str(path.expanduser().absolute())
    setattr(module, FILE_DIGEST, digest)
    # The file may import its neighbours, as a script may. Coming last, they hide no installed package.
    if (folder := str(Path(module.__file__).parent)) not in sys.path:
        sys.path.append(folder)
    # Dataclasses look their module up while it runs.
    sys.modules[name] = module
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        lines = [
            step.lineno
            for step in traceback.extract_tb(error.__traceback__)
            if step.filename == module.__file__
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"Cannot load {where}: {type(error).__name__}: {error}") from error
    return module


def public_definitions(module: ModuleType) -> dict[str, Any]:
    """What the file itself defines: the names in `__all__`, or else those with no leading underscore."""
    listed = getattr(module, "__all__", None)
    return {
        name: value
        for name, value in vars(module).items()
        if (
            name in listed
            if listed is not None
            else not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
        )
    }
