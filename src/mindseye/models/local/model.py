"""The local model: loading it, and handing requests to the engine that suits its architecture."""

import asyncio
import hashlib
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from pydantic import JsonValue
from safetensors import safe_open
from transformers import AutoConfig, AutoModelForImageTextToText
from transformers.utils import cached_file

from mindseye.core.image import Image
from mindseye.core.model import TEXT_LISTENER, Ability, Reply, Request, Traits
from mindseye.core.record import digest_of
from mindseye.errors import InputError, MindseyeError, ModelError
from mindseye.models.adapters import ADAPTER
from mindseye.models.local.chat import Chat
from mindseye.models.local.engine import Engine
from mindseye.models.local.families import has_fast_path
from mindseye.models.local.internals import Internals
from mindseye.models.local.plain import PlainEngine
from mindseye.models.local.processor import load_processor
from mindseye.models.local.projections import join_projections
from mindseye.models.local.tuning import LocalTuner, PackedLoss, PlainLoss
from mindseye.models.local.vocabulary import Vocabulary
from mindseye.models.neural import native
from mindseye.models.neural.encoders import tune_vision
from mindseye.models.neural.hardware import pick_device, pick_dtype
from mindseye.models.neural.kernels import pack_linear_layers
from mindseye.models.neural.metering import linear_weights
from mindseye.models.neural.pretrained import loading, release_checkpoint
from mindseye.models.neural.worker import compute

logger = logging.getLogger(__name__)

MIB = 2**20
# A small model loses its way in a long text well before its context is full.
SMALL_PARAMETERS, SMALL_CHARACTERS, CHARACTERS = 1.5e9, 1500, 8000
PAGES = 7
PLAIN_ROWS = 8
LARGE_IMAGE = 4_000_000
# One thread, since each picture that is being decoded takes its whole size in memory.
_SCALER = ThreadPoolExecutor(1)


class LocalModel:
    abilities: frozenset[Ability] = frozenset({"steer", "schema", "confidence"})

    def __init__(
        self,
        network: Any,
        processor: Any,
        settings: dict[str, JsonValue],
        *,
        max_rows: int | None = None,
        cache_bytes: int | None = None,
    ) -> None:
        self.settings = settings
        self.network = network.eval()
        chat, vocabulary = Chat(processor, network.config), Vocabulary(processor.tokenizer, network)
        self._family = family = chat.family
        self.traits = Traits(
            can_think=chat.think_marks is not None,
            box_format=family.box_format,
            seen_size=self._seen_size,
            glance=family.glance,
            characters=SMALL_CHARACTERS if network.num_parameters() < SMALL_PARAMETERS else CHARACTERS,
            pages=PAGES,
        )
        self.abilities |= {"tools"} if chat.takes_tools else set()
        rows = max_rows or (32 if network.device.type == "cpu" else 64)
        self.engine: Engine | PlainEngine
        self.internals: Internals | None = None
        if has_fast_path(network):
            cache_bytes = cache_bytes or _default_cache_bytes(network)
            self.engine = Engine(network, chat, vocabulary, rows, cache_bytes)
            self.internals = Internals(network, chat, vocabulary, self.engine.vision)
            self.tuner = LocalTuner(
                network, settings, PackedLoss(network, chat, vocabulary, self.engine.vision)
            )
            self.abilities |= {"attention"}
            # An item has several requests in flight, so fewer items than rows fill the batch.
            self.concurrency = max(1, rows // 2)
            if network.device.type == "cpu":
                self.traits = replace(self.traits, wants_more=self.engine.wants_more)
        else:
            self.engine = PlainEngine(network, chat, vocabulary, max_rows or PLAIN_ROWS)
            self.tuner = LocalTuner(network, settings, PlainLoss(network, chat, vocabulary))
            self.concurrency = max_rows or PLAIN_ROWS

    @classmethod
    def load(
        cls,
        name: str,
        *,
        device: str = "auto",
        dtype: str = "auto",
        max_rows: int | None = None,
        cache_mb: int | None = None,
    ) -> "LocalModel":
        """`name` is a folder, or a repository on the Hugging Face hub with an optional `@REVISION`."""
        place = pick_device(device)
        pick_dtype(dtype, place)  # A wrong name is refused before anything is fetched.
        folder = Path(name).expanduser()
        if folder.is_dir():
            source, revision = str(folder), ""
        elif name.startswith(("/", ".", "~")):
            raise InputError(f"The model folder {name} does not exist. Write hf/FOLDER or hf/ORG/NAME.")
        else:
            name, _, revision = name.partition("@")
            source = name
        options = {"revision": revision or "main", "trust_remote_code": False}
        with loading(name, "an image-text model"):
            # The hub's cache keeps a revision's files in a folder named for its commit.
            snapshot = Path(cached_file(source, "config.json", revision=options["revision"])).parent
            # Files of a known commit are taken from that cache without a question to the hub for each.
            options |= {} if folder.is_dir() else {"revision": snapshot.name}
            model_type = json.loads((snapshot / "config.json").read_bytes()).get("model_type", "")
            precision = pick_dtype(dtype, place, model_type)
            network = _load_network(source, snapshot, place, precision, options)
            eight_bits = dtype == "int8" and _gains_from_eight_bits(network)
            if has_fast_path(network):
                _tune(network, precision, eight_bits)
            processor = load_processor(source, network.config, **options)
        settings: dict[str, JsonValue] = {
            "model": f"hf/{name}",
            "revision": _folder_digest(folder) if folder.is_dir() else snapshot.name,
            "dtype": "int8" if eight_bits else str(precision).removeprefix("torch."),
        }
        return cls(network, processor, settings, max_rows=max_rows, cache_bytes=cache_mb and cache_mb * MIB)

    def _seen_size(self, image: Image, size: tuple[int, int]) -> tuple[int, int]:
        return self._family.seen_size(self._family.picture_size(image, size, capped=True))

    async def generate(self, request: Request) -> Reply:
        try:
            await _scale_large_images(request)
            if request.attention and self.internals:
                return await compute(partial(self.internals.attention, request, request.attention))
            return await asyncio.wrap_future(self.engine.submit(request, TEXT_LISTENER.get(), ADAPTER.get()))
        except MindseyeError:
            raise
        except Exception as error:
            raise ModelError(f"The local model failed: {type(error).__name__}: {error}") from error


async def _scale_large_images(request: Request) -> None:
    """Into their cache, so that the model's thread need not stop for it."""
    for image in request.images:
        if request.image_size and image.width * image.height > LARGE_IMAGE:
            await asyncio.wrap_future(_SCALER.submit(image.shown, request.image_size))


def _load_network(
    source: str, snapshot: Path, place: torch.device, precision: torch.dtype, options: dict[str, Any]
) -> Any:
    # Weights that are widened a layer at a time, as they are packed, are never all in float32 at once.
    widen_later = place.type == "cpu" and precision == torch.float32 and _stored_types(snapshot) == {"BF16"}
    dtype = torch.bfloat16 if widen_later else precision
    if getattr(AutoConfig.from_pretrained(source, **options), "quantization_config", None):
        # Quantised weights are made for their device as they load, and cannot be moved or widened.
        return AutoModelForImageTextToText.from_pretrained(
            source, dtype=precision, device_map=place, **options
        )
    network = AutoModelForImageTextToText.from_pretrained(source, dtype=dtype, **options).to(place)
    return network.float() if widen_later and not has_fast_path(network) else network


def _tune(network: Any, precision: torch.dtype, eight_bits: bool) -> None:
    for layer in network.get_decoder().layers:
        join_projections(layer)
        pack_linear_layers(layer, precision, eight_bits=eight_bits)
    pack_linear_layers(network, precision, eight_bits=eight_bits)
    tune_vision(network, precision)
    release_checkpoint(network)
    if precision == torch.float32:
        network.float()


def _gains_from_eight_bits(network: Any) -> bool:
    if not (gains := bool(network.device.type == "cpu" and has_fast_path(network) and native.library())):
        logger.warning(
            "int8 would gain nothing here, so the model runs as with --dtype auto. It takes a family that "
            "is on the engine, and a CPU with AVX-512 bfloat16 and VNNI."
        )
    return gains


def _stored_types(folder: Path) -> set[str]:
    files = (safe_open(path, "pt") for path in folder.glob("*.safetensors"))
    return {file.get_slice(name).get_dtype() for file in files for name in file.keys()}  # noqa: SIM118


def _default_cache_bytes(network: Any) -> int:
    if network.device.type == "cuda":
        free, _ = torch.cuda.mem_get_info(network.device)
        return int(free) // 2
    return max(1024 * MIB, linear_weights(network) * network.dtype.itemsize // 2)


def _folder_digest(folder: Path) -> str:
    """Names what a folder holds, so that weights trained again in place count as another model."""
    digests = {}
    for path in folder.iterdir():
        if path.suffix in (".safetensors", ".bin", ".json", ".jinja"):
            with path.open("rb") as file:
                digests[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest_of(digests)
