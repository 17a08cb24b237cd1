"""The formats of published benchmarks. To add one, write its `Benchmark` and list it here."""

import re

from mindseye.datasets.benchmarks.benchmark import Benchmark
from mindseye.datasets.benchmarks.isobench import ISOBENCH, ISOBENCH_IMAGE
from mindseye.datasets.benchmarks.mathematics import GEOMETRY3K, MATHVISION, MATHVISTA
from mindseye.datasets.benchmarks.nlgraph import NLGRAPH
from mindseye.datasets.benchmarks.perception import BLINK, MMVP, PUZZLEVQA, VSTAR
from mindseye.datasets.benchmarks.reading import CHARTQA, DOCVQA, HR_BENCH, INFOGRAPHICVQA, POPE, TEXTVQA
from mindseye.datasets.benchmarks.reasoning import BIG_BENCH_MISTAKE, COMT, M3COT, SCIENCEQA
from mindseye.datasets.benchmarks.vlmevalkit import VLMEVALKIT
from mindseye.datasets.table import Table
from mindseye.io.tables import Row

__all__ = ["BENCHMARKS", "Benchmark", "benchmark_named", "recognise"]

BENCHMARKS = (
    *(MMVP, VSTAR, M3COT, COMT, ISOBENCH, ISOBENCH_IMAGE, SCIENCEQA, MATHVISTA, MATHVISION, BLINK),
    *(PUZZLEVQA, GEOMETRY3K, NLGRAPH, BIG_BENCH_MISTAKE),
    *(DOCVQA, INFOGRAPHICVQA, TEXTVQA, CHARTQA, HR_BENCH, POPE, VLMEVALKIT),
)
_OTHER_NAMES = {"vstarbench": "vstar", "mathv": "mathvision", "infovqa": "infographicvqa"}


def _plain(name: str) -> str:
    plain = re.sub(r"[-_ ]", "", name.casefold().replace("*", "star"))
    return _OTHER_NAMES.get(plain, plain)


def benchmark_named(name: str) -> Benchmark | None:
    """The benchmark with this name, as in `V*Bench` or `math-vision`, or with this id on the hub."""
    return next(
        (known for known in BENCHMARKS if _plain(name) == _plain(known.name) or name == known.hub), None
    )


def recognise(first: Row, table: Table) -> Benchmark | None:
    return next((known for known in BENCHMARKS if known.matches(first, table)), None)
