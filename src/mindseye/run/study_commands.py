"""The commands that put a study's set-up to use, as a POSIX shell takes them."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mindseye.core.field_reading import as_flag
from mindseye.core.options import FallbackOptions, ModelOptions, Settings, ToolOptions
from mindseye.io.text import without_secrets
from mindseye.registry.strategies import specs_by_name
from mindseye.run.loading import SHARED_WITH_FALLBACK
from mindseye.run.study_file import Planned
from mindseye.store import RunFolder

# A terminal would act on these, so the shell makes them. Line breaks and tabs can stand in quotes.
_CONTROLS = re.compile(r"([\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+)")


def commands_for(
    run: Planned, folder: RunFolder, strategies: Iterable[str], asking: Sequence[str]
) -> dict[str, dict[str, str]]:
    """By strategy. FILES stands for the user's files."""
    specs = specs_by_name(",".join(run.options["strategies"]))
    facts, commands = folder.facts, {}
    alone = {one.second: one.first for one in facts.cascades.values()}
    # Addresses come from the folder, which holds them without credentials.
    first = run.only(Settings, ModelOptions, ToolOptions) | {"base_url": facts.settings.get("base_url")}
    second = run.only(FallbackOptions) | {"fallback_base_url": facts.fallback.get("base_url")}
    for name in strategies:
        model, strategy, options = run.model, name, first
        if name in facts.cascades:
            strategy, options = facts.cascades[name].first, first | second
        elif name in alone:
            model, strategy, options = str(second["fallback"]), alone[name], _on_its_own(second, run)
        spec = specs.get(strategy, strategy)
        if strategy in facts.fits:
            # What learns is of use only once it is taught, and `teach` writes its lesson here by default.
            # A fallback is never taught.
            spec = "auto" if name in alone else "lesson"
        setup = ["-m", model, "-s", spec, *_flags(options, run.options.get("tools", ()))]
        commands[name] = {
            "predict": _joined(["mindseye", "predict", "FILES", *asking, *setup, "--out", "answers.csv"]),
            "serve": _joined(["mindseye", "serve", *setup]),
        }
    return commands


def _on_its_own(fallback: Mapping[str, Any], run: Planned) -> dict[str, Any]:
    """A fallback's options, as those of a first model."""
    shared = {name: run.options[name] for name in SHARED_WITH_FALLBACK if name in run.options}
    own = {name.removeprefix("fallback_"): value for name, value in fallback.items() if "fallback_" in name}
    return run.only(Settings, ToolOptions) | {"box_format": None} | shared | own


def _flags(options: Mapping[str, Any], tools: Iterable[str]) -> Iterator[str]:
    for name, value in options.items():
        if name == "thinking" and isinstance(value, bool):
            value = "on" if value else "off"
        if value is None or value is False or name in ("seed", "generator_base_url") or "price" in name:
            continue
        yield f"--{name}".replace("_", "-")
        if value is not True:
            yield without_secrets(json.dumps(value) if isinstance(value, dict) else str(value))
    for file in tools:
        yield from ("--tools", file)


def asking_flags(folders: Iterable[RunFolder]) -> list[str]:
    """Nothing where the items ask different things, since new ones then come in a data file too."""
    asked = {
        (one.question, one.choices, tuple(map(one.spec, one.fields)))
        for one in (example.problem for folder in folders for example in folder.examples())
    }
    if len(asked) != 1:
        return []
    [(question, choices, fields)] = asked
    flags = ["-q", question, *(word for choice in choices for word in ("-c", choice))]
    return [*flags, "--fields", as_flag(fields)] if fields else flags


def _joined(words: Iterable[str]) -> str:
    def quoted(part: str) -> str:
        if not _CONTROLS.match(part):
            return shlex.quote(part)
        octal = "".join(f"\\{byte:03o}" for byte in part.encode())
        return f"\"$(printf '{octal}')\""

    return " ".join("".join(map(quoted, filter(None, _CONTROLS.split(word)))) or "''" for word in words)
