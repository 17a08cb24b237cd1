"""OpenVINO, which runs the reader's networks on the CPU."""

import os
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The package imports its converter if it can, and that import stores an id and sends an event.
_CONVERTER = "openvino.tools.ovc"
_barred = sys.modules.setdefault(_CONVERTER, None) is None  # type: ignore[arg-type]
try:
    import openvino
finally:
    if _barred:
        del sys.modules[_CONVERTER]

MOST_THREADS = 8
ANY = -1
# The bindings let go of the GIL while they fill a static table on first use. A second thread that then
# wants the table waits for it with the GIL held, and both stop for ever. Only waiting is done outside this.
_BINDINGS = threading.Lock()


class Network:
    """An ONNX file's network, which wants colours from -1 to 1. It is called with a picture's bytes."""

    def __init__(self, path: Path, size: tuple[int, int], *, streams: int = 1, kernels: int = 5000) -> None:
        """`size` is a height and a width, or `ANY`. The threads are shared among `streams` pictures.

        Each new shape is compiled when it is met, and up to `kernels` of each kind are kept.
        """
        with _BINDINGS:
            core = openvino.Core()
            model = core.read_model(path)
            model.reshape([1, 3, *size])
            notes = model.get_rt_info(["framework"]).astype(dict) if model.has_rt_info(["framework"]) else {}
            self.notes: dict[str, str] = {name: note.astype(str) for name, note in notes.items()}
            # On ARM the default is float16, whose small range these networks were not tried in.
            is_native = core.get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
            options = {
                "INFERENCE_PRECISION_HINT": "bf16" if is_native else "f32",
                "INFERENCE_NUM_THREADS": threads(),
                "NUM_STREAMS": str(streams),
                "CPU_RUNTIME_CACHE_CAPACITY": kernels,
                "ENABLE_CPU_PINNING": False,
            }
            self._compiled = core.compile_model(_taking_bytes(model), "CPU", options)
        self._own = threading.local()

    def __call__(self, bgr: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The calling thread's next call writes over the result."""
        with _BINDINGS:
            if not hasattr(self._own, "request"):
                self._own.request = self._compiled.create_infer_request()
            # Only a request that is started, and not run in place, takes whichever stream is free.
            self._own.request.start_async(bgr[None], share_inputs=True)
        self._own.request.wait()
        with _BINDINGS:
            output: NDArray[np.float32] = self._own.request.get_output_tensor().data[0]
        return output


def _taking_bytes(model: Any) -> Any:
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    steps.input().preprocess().convert_element_type().mean(127.5).scale(127.5)
    return steps.build()


def threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(asked) if asked.isdecimal() and int(asked) else min(os.cpu_count() or 1, MOST_THREADS)
