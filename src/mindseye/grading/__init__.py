"""Reading the answer out of a reply, and deciding whether it is right."""

from mindseye.grading.grader import Grader, normal_form

__all__ = ["Grader", "normal_form"]
