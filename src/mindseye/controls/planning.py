"""Which controls run at which settings, for a run and for its estimate alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mindseye.controls.control import AtSetting, Control, Measured, trace_name
from mindseye.controls.resolution import Resolution
from mindseye.controls.vote import BestOfN, Vote
from mindseye.core.problem import Example

PILOT_ITEMS = 24


def built_in(max_samples: int = 32) -> list[Control]:
    return [Vote(max_samples), BestOfN(max_samples), Resolution()]


BUILT_IN = {control.name: control for control in built_in()}


class Plan:
    def __init__(self, controls: Iterable[Control], examples: Sequence[Example]) -> None:
        self._controls = list(controls)
        self._unmeasured = Measured([example.problem for example in examples])
        self.strategies: dict[str, AtSetting] = {}
        for control in self._controls:
            self._add(control, self._unmeasured)

    def grow(self, costs: Mapping[str, tuple[float, float]], margin: float = 1.0) -> bool:
        """`costs` has the cost and the repeat cost of all that was run. False if nothing was added."""
        before = len(self.strategies)
        targets = [cost for name, (cost, _) in costs.items() if name not in ("direct", *self.strategies)]
        for control in self._controls:
            own = {
                one.setting: costs[name]
                for name, one in self.strategies.items()
                if one.control.pool == control.pool and name in costs
            }
            whole, repeat = ({setting: pair[part] for setting, pair in own.items()} for part in (0, 1))
            self._add(
                control,
                replace(self._unmeasured, targets=targets, costs=whole, repeat_costs=repeat, margin=margin),
            )
        return len(self.strategies) > before

    def _add(self, control: Control, measured: Measured) -> None:
        for setting in control.plan(measured):
            self.strategies.setdefault(trace_name(control.pool, setting), AtSetting(control, setting))
