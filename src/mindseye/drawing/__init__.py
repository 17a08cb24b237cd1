"""A figure language, with renderers, readers that find figures in problems, and an exact checker."""

from mindseye.drawing.checks import Verdict, check, completed
from mindseye.drawing.language import Figure
from mindseye.drawing.painting import render
from mindseye.drawing.readers import figures_in, givens_of
from mindseye.drawing.specs import figure_from, parse_figure

__all__ = [
    "Figure",
    "Verdict",
    "check",
    "completed",
    "figure_from",
    "figures_in",
    "givens_of",
    "parse_figure",
    "render",
]
