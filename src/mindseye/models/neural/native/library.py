"""Compiling the kernels in this folder, once for each version of them, and calling them."""

import ctypes
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import torch

from mindseye.models.neural.hardware import cpu_has, has_amx

logger = logging.getLogger(__name__)

FEATURES = ("avx512f", "avx512bw", "avx512vl", "avx512dq", "avx512bf16", "avx512vnni", "fma")
AMX = ("amx-tile", "amx-bf16", "amx-int8")
FLAGS = ("-O3", "-shared", "-fPIC", "-fopenmp", "-fno-strict-aliasing")
SOURCE = "".join(f'#include "{name}.h"\n' for name in ("decoder", "encoder", "gradients"))
COMPILE_SECONDS = 120
SHOWN_CHARACTERS = 2000
OFF_SWITCH = "MINDSEYE_NO_KERNELS"


def is_wanted() -> bool:
    is_off = os.environ.get(OFF_SWITCH, "") not in ("", "0")
    return not is_off and sys.platform == "linux" and cpu_has("avx512_bf16") and cpu_has("vnni")


@cache
def library() -> ctypes.CDLL | None:
    """None where torch's own kernels must do."""
    if not is_wanted():
        return None
    flags = [*FLAGS, *(f"-m{name}" for name in (*FEATURES, *(AMX if has_amx() else ())))]
    sources = [path.read_text() for path in sorted(Path(__file__).parent.glob("*.h"))]
    command = [*(os.environ.get("CC") or "cc").split(), *flags]
    version = hashlib.sha256(repr([command, sources]).encode()).hexdigest()[:16]
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mindseye")
    try:
        return ctypes.CDLL(str(_whole_file(folder, version) or _build(folder, version, command)))
    except (OSError, subprocess.SubprocessError) as error:
        said = error.stderr if isinstance(error, subprocess.CalledProcessError) else ""
        logger.warning(
            "The CPU kernels could not be built in %s, so local models run more slowly. They need GCC 11 "
            "or newer; set %s=1 to go without them. The cause: %s",
            folder,
            OFF_SWITCH,
            said.strip()[:SHOWN_CHARACTERS] or error,
        )
        return None


def _name(version: str, built: Path) -> str:
    """With a digest of its bytes, since loading a damaged library may crash the process."""
    return f"{version}-{hashlib.sha256(built.read_bytes()).hexdigest()[:16]}.so"


def _whole_file(folder: Path, version: str) -> Path | None:
    return next((path for path in folder.glob(f"{version}-*.so") if path.name == _name(version, path)), None)


def _build(folder: Path, version: str, command: list[str]) -> Path:
    """It appears whole or not at all, since several processes may start together."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        part = Path(scratch, "kernels.so")
        subprocess.run(
            [*command, f"-I{Path(__file__).parent}", "-xc", "-", "-lm", "-o", str(part)],
            input=SOURCE,
            text=True,
            errors="replace",
            capture_output=True,
            check=True,
            timeout=COMPILE_SECONDS,
        )
        return part.replace(folder / _name(version, part))


def call(name: str, *arguments: Any) -> int:
    """Each kernel takes the number of threads last. They are torch's own, through the same OpenMP."""
    return int(getattr(library(), name)(*map(_as_argument, (*arguments, torch.get_num_threads()))))


def structure(*fields: Any) -> Any:
    """A C struct of these fields, each of 8 bytes. It keeps alive what it points to."""
    values = [_as_argument(field) for field in fields]
    made = _structure_type(tuple(map(type, values)))(*values)
    made.kept = fields
    return made


@cache
def _structure_type(kinds: tuple[type, ...]) -> Any:
    names = [(f"field{index}", kind) for index, kind in enumerate(kinds)]
    return type("Structure", (ctypes.Structure,), {"_fields_": names})


def _as_argument(value: Any) -> Any:
    if isinstance(value, int | float):
        return ctypes.c_long(value) if isinstance(value, int) else ctypes.c_double(value)
    if isinstance(value, ctypes.Structure):
        return ctypes.c_void_p(ctypes.addressof(value))
    return ctypes.c_void_p(None if value is None else value.data_ptr())
