"""Rating a run's thoughts on the three scales of the visual-thoughts paper, by a judge model or by people."""

from mindseye.runner.rating.judge import rate_by_judge
from mindseye.runner.rating.sample import sample_thoughts
from mindseye.runner.rating.sheet import SHEET_COLUMNS, read_sheet, sheet_rows

__all__ = ["SHEET_COLUMNS", "rate_by_judge", "read_sheet", "sample_thoughts", "sheet_rows"]
