"""Strategies by name."""

from collections.abc import Callable, Sequence

from mindseye.core.errors import unknown_name
from mindseye.session import Strategy
from mindseye.strategies.baselines import ChainOfThought, Direct
from mindseye.strategies.caption import Caption
from mindseye.strategies.scene_graph import SceneGraph

STRATEGIES: dict[str, Callable[..., Strategy]] = {
    "direct": Direct,
    "cot": ChainOfThought,
    "caption": Caption,
    "scene-graph": SceneGraph,
}


def load_strategies(specs: str | Sequence[str | Strategy]) -> dict[str, Strategy]:
    """Strategies under the names that a run shows."""
    names = specs.split(",") if isinstance(specs, str) else [str(spec) for spec in specs]
    for name in names:
        if name not in STRATEGIES:
            raise unknown_name("strategy", name, STRATEGIES)
    return {name: STRATEGIES[name]() for name in names}
