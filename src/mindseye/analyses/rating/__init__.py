"""Rating a run's thoughts on the three scales of the visual-thoughts paper, by a judge model or by people."""

from mindseye.analyses.rating.judge import rate_by_judge
from mindseye.analyses.rating.sample import Rated, sample_thoughts
from mindseye.analyses.rating.sheet import read_sheet, write_sheet

__all__ = ["Rated", "rate_by_judge", "read_sheet", "sample_thoughts", "write_sheet"]
