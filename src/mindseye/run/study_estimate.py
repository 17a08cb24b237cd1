"""What a whole study would cost, before any of it is paid for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from mindseye.core.record import Record
from mindseye.io.terminal import grid, join, paragraphs
from mindseye.run.estimate import Estimate, Forecast, forecast_table
from mindseye.run.study import StudyRuns
from mindseye.run.study_file import Planned


class StudyEstimate(Record):
    data: dict[str, Forecast]
    models: dict[str, Forecast]
    strategies: dict[str, Forecast]
    """Each of the three adds up to `total`."""
    total: Forecast
    runs: dict[str, Estimate]
    """By folder."""
    assumptions: tuple[str, ...]

    def __str__(self) -> str:
        several = {"Data": self.data, "Model": self.models}
        tables = [forecast_table(title, rows) for title, rows in several.items() if len(rows) > 1]
        tables.append(forecast_table("Strategy", self.strategies | {"total": self.total}))
        said = [line for one in self.assumptions for line in paragraphs([one], "- ")]
        return join([*map(grid, tables), ["Nothing was run.", *said]])


async def estimate_study(planned: Sequence[Planned], top: Path) -> StudyEstimate:
    runs, found = StudyRuns(planned, top), []
    data, models, strategies = (defaultdict[str, list[Forecast]](list) for _ in range(3))
    for run in planned:
        async with runs.prepared(run, "Estimating run") as evaluation:
            found.append(estimate := await evaluation.estimate())
        data[str(run.data.name)].append(estimate.total)
        models[run.model].append(estimate.total)
        for name, forecast in estimate.strategies.items():
            strategies[name].append(forecast)
    assumptions = dict.fromkeys(line for one in found for line in one.assumptions)
    return StudyEstimate(
        data={name: Forecast.total(parts) for name, parts in data.items()},
        models={name: Forecast.total(parts) for name, parts in models.items()},
        strategies={name: Forecast.total(parts) for name, parts in strategies.items()},
        total=Forecast.total([one.total for one in found]),
        runs={str(top / run.folder): one for run, one in zip(planned, found, strict=True)},
        assumptions=(*assumptions, *_caps_passed(planned, found)),
    )


def _caps_passed(planned: Sequence[Planned], estimates: Sequence[Estimate]) -> Iterator[str]:
    spent: dict[tuple[str, float], float] = defaultdict(float)
    for run, estimate in zip(planned, estimates, strict=True):
        for whose, cap in run.caps.items():
            spent[whose, cap] += estimate.total.money or 0
    for (_, cap), money in spent.items():
        if money > cap:
            yield f"The study would stop at max_cost {cap:g}, with about {1 - cap / money:.0%} still to pay."
