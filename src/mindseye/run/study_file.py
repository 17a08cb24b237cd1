"""A study's TOML file, as the runs that it asks for."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mindseye.core.options import (
    DEFAULT_MODEL,
    DataOptions,
    FallbackOptions,
    ModelOptions,
    PriceOptions,
    RunOptions,
    Settings,
    ToolOptions,
    names_in,
    pick,
    refuse_unknown,
)
from mindseye.core.record import Record, digest_of
from mindseye.errors import InputError, unknown_name
from mindseye.registry import load_strategies
from mindseye.registry.keys import share_key
from mindseye.registry.models import check_model_name, server_of
from mindseye.run.evaluation import DEFAULT_STRATEGIES
from mindseye.run.study_data import DataSet, data_sets
from mindseye.verdict.published import Published

MAX_RUNS = 1_000
_GROUPS = (RunOptions, Settings, DataOptions, ModelOptions, ToolOptions)
_TEXTS = ("out", "judge", "scorer")
_LISTS = ("strategies", "tools", "control")
_OPTIONS = names_in("judge", "scorer", *_LISTS, "model", "choice", *_GROUPS)
_KEYS = names_in("data", "out", *_OPTIONS, "published")
_MODEL_KEYS = names_in("name", "model", ModelOptions, PriceOptions, FallbackOptions, Settings)
_SETS_A_MODEL_APART = ("dtype", "extra_body", "fallback", "review_below", *Settings.model_fields)
_FILE_IN_SPEC = re.compile(r"[^,=():\s][^,=():]*\.(?:py|json)\b", re.IGNORECASE)
_SERVER_ROLES = ("", "judge_", "generator_", "fallback_")
_PRICES_OF = {
    "generator": ["price_picture"],
    "judge": ["judge_price_input", "judge_price_output"],
    "fallback": [f"fallback_price_{kind}" for kind in ("input", "cached", "output")],
}


@dataclass(frozen=True)
class Planned:
    name: str
    """Of its run folder. Each data set has a run of each name."""
    model: str
    data: DataSet
    options: dict[str, Any]
    """For `evaluate`."""
    caps: dict[str, float]
    """Each `max_cost` that holds for it, by whose it is: "" for the study's, or else a model's."""

    @property
    def folder(self) -> Path:
        return Path(self.data.folder, self.name)

    def only(self, *groups: type[Record]) -> dict[str, Any]:
        return {name: self.options[name] for name in names_in(*groups) if name in self.options}


@dataclass(frozen=True)
class StudyFile:
    out: Path
    runs: list[Planned]
    """Those of one model are together, so that it is loaded once."""
    published: Published | None


def read_study(path: Path, flags: Mapping[str, Any]) -> StudyFile:
    """Every key and value is checked here, before any call. `flags` take the place of the file's keys."""
    refuse_unknown(flags, *_OPTIONS)
    flags = _with_paths(flags, Path())
    _check({key: value for key, value in flags.items() if key not in ("image_size", "seed")})
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not TOML in UTF-8: {error}. A text needs quotes; a path with \\ needs 'these'."
        ) from error
    try:
        return _read(keys, flags, path)
    except InputError as error:
        as_key = re.sub(r"(?<=Bad value for )--([\w-]+)", lambda flag: flag[1].replace("-", "_"), str(error))
        raise InputError(f"{path}: {as_key}") from error


def _read(keys: dict[str, Any], flags: Mapping[str, Any], path: Path) -> StudyFile:
    _refuse_unknown(keys, _KEYS, "key")
    if "data" not in keys:
        raise InputError('it needs the key `data`, as in data = "questions.jsonl".')
    base = path.parent
    keys = _with_paths({"strategies": DEFAULT_STRATEGIES} | keys, base)
    load_strategies(flags.get("strategies", keys["strategies"]))
    sets, out = data_sets(keys.pop("data"), base), Path(keys.pop("out", f"runs/{path.stem}")).expanduser()
    published = _published(keys.pop("published"), sets) if "published" in keys else None
    runs = list({(run.data, run.name): run for run in _combinations(keys, flags, sets, base)}.values())
    others = list(_servers(keys, flags, base)) if "model" in flags else []
    shared = share_key(*others, *(run.options | {"model": run.model} for run in runs))
    for run, options in zip(runs, shared[len(others) :], strict=True):
        run.options.update((name, value) for name, value in options.items() if name != "model")
    return StudyFile(base / out, runs, published)


def _with_paths(keys: Mapping[str, Any], base: Path) -> dict[str, Any]:
    """Under the names of `evaluate`, and starting from `base`."""

    def from_base(name: str) -> str:
        return str(base / Path(name).expanduser())

    def in_spec(spec: str) -> str:
        return _FILE_IN_SPEC.sub(lambda file: from_base(file[0]), spec)

    keys = dict(keys)
    for name in (*_TEXTS, *_LISTS):
        values = _as_list(keys, name, "") if name in _LISTS else [keys.get(name, "")]
        if not all(isinstance(value, str) for value in values):
            raise InputError(f"`{name}` takes {'texts' if name in _LISTS else 'one text'} in quotes.")
    texts = {name: value for name, value in keys.items() if isinstance(value, str)}
    keys |= {name: from_base(texts[name]) for name in ("images", "against") if name in texts}
    keys |= {name: in_spec(texts[name]) for name in ("scorer", "ocr") if name in texts}
    keys |= {
        name: _located(texts[name], base) for name in ("judge", "generator", "fallback") if name in texts
    }
    for name, convert in {"strategies": in_spec, "tools": from_base, "control": from_base}.items():
        keys |= {name: list(map(convert, _as_list(keys, name, "")))} if name in keys else {}
    for written, name in {"control": "controls", "choice": "choices"}.items():
        keys |= {name: keys.pop(written)} if written in keys else {}
    if "fields" in texts and os.path.isfile(base / texts["fields"]):  # noqa: PTH113 - the method may raise.
        keys["fields"] = from_base(texts["fields"])
    if "columns" in texts:
        keys["columns"] = dict(re.findall(r"\s*([^,=]*?)\s*=\s*([^,]*)", texts["columns"]))
    return keys


def _located(model: str, base: Path) -> str:
    return f"hf/{base / model[3:]}" if model.startswith("hf/") and (base / model[3:]).is_dir() else model


def _combinations(
    keys: Mapping[str, Any], flags: Mapping[str, Any], sets: Sequence[DataSet], base: Path
) -> Iterator[Planned]:
    models = list(_models(keys, flags, base))
    sizes, seeds = (_as_list({**keys, **flags}, *default) for default in (("image_size", None), ("seed", 0)))
    if len(models) * len(sizes) * len(seeds) * len(sets) > MAX_RUNS:
        raise InputError(f"it asks for over {MAX_RUNS:,} runs, which is the limit.")
    for (written, name, own), size, seed, data in product(models, sizes, seeds, sets):
        varied = {"image_size": size, "seed": seed}
        typed = {key: varied.get(key, value) for key, value in flags.items() if key != "model"}
        options = {key: value for key, value in keys.items() if key != "model"}
        options = _overridden(options | varied | _with_paths(data.keys, base) | own, typed)
        _check(options)
        _check_together(pick(RunOptions, options))
        apart = {key: options[key] for key in own if key in _SETS_A_MODEL_APART}
        identity = digest_of([written, server_of(name, options.get("base_url")), apart])[:6]
        label = re.sub(r"[^A-Za-z0-9._]+", "-", Path(name).name)[:60]
        caps = {"": keys, f"{written} {identity}": own} if "max_cost" not in flags else {"": flags}
        yield Planned(
            f"{label}-{identity}-{options['image_size'] or 'full'}-seed{options['seed']}",
            name,
            data,
            options,
            {
                whose: cap
                for whose, one in caps.items()
                if (cap := pick(PriceOptions, one).max_cost) is not None
            },
        )


def _models(
    keys: Mapping[str, Any], flags: Mapping[str, Any], base: Path
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each name as written and as it is loaded, with the model's own keys. A flag picks a table by name."""
    in_file = [_model(entry, base) for entry in _as_list(keys, "model", DEFAULT_MODEL)]
    if "model" not in flags:
        yield from in_file
        return
    for entry in _as_list(flags, "model", None):
        yield from [one for one in in_file if one[0] == entry] or [_model(entry, Path())]


def _servers(keys: Mapping[str, Any], flags: Mapping[str, Any], base: Path) -> Iterator[dict[str, Any]]:
    """The file's models, so that leaving one out does not hand its key to another's server."""
    for _, name, own in _models(keys, {}, base):
        options = _overridden({**keys, **own}, flags)
        yield {"model": name} | {key: options.get(key) for key in ("base_url", "api_key_env")}


def _model(entry: Any, base: Path) -> tuple[str, str, dict[str, Any]]:
    own = dict(entry) if isinstance(entry, dict) else {"name": entry}
    _refuse_unknown(own, _MODEL_KEYS, "key of a model")
    if not isinstance(name := own.pop("name", None) or own.pop("model", None), str):
        raise InputError('a model needs a name, as in { name = "openai/NAME", base_url = "..." }.')
    check_model_name(name)
    return name, _located(name, base), _with_paths(own, base)


def _overridden(options: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    """A key must not go to the server that takes its own one's place, nor a price to another model."""
    changed = {key for key in flags if options.get(key) != flags[key]}
    stale = {f"{role}api_key_env" for role in _SERVER_ROLES if f"{role}base_url" in changed}
    stale |= {price for key in changed & options.keys() for price in _PRICES_OF.get(key, ())}
    return {key: value for key, value in options.items() if key not in stale} | dict(flags)


def _check(options: Mapping[str, Any]) -> None:
    checked = {**options, "controls": True} if isinstance(options.get("controls"), list) else options
    for group in _GROUPS:
        pick(group, checked)


def _check_together(options: RunOptions) -> None:
    options.prices()
    options.judge_prices()
    options.check_fallback()
    if options.fallback is not None:
        check_model_name(options.fallback)


def _published(table: Any, sets: Sequence[DataSet]) -> Published:
    try:
        published = Published.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{'.'.join(['published', *map(str, fault['loc'])])}: {fault['msg']}.") from None
    names = [str(one.name) for one in sets]
    if set(published.columns).isdisjoint(names):
        raise InputError(f"published.columns names none of the data sets, which are: {', '.join(names)}.")
    return published


def _as_list(keys: Mapping[str, Any], name: str, default: Any) -> list[Any]:
    if (value := keys.get(name, default)) == []:
        raise InputError(f"the list `{name}` is empty.")
    return value if isinstance(value, list) else [value]


def _refuse_unknown(keys: Mapping[str, Any], known: list[str], kind: str) -> None:
    for name in keys:
        if name not in known:
            raise unknown_name(kind, name, known)
