"""Reading the answer out of a reply, and deciding whether it is right."""

from mindseye.grading.grader import Grader, extract

__all__ = ["Grader", "extract"]
