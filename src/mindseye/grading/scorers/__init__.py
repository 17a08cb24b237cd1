"""Ways to score a reply, each from 0 to 1. `auto`, the default, is `grading.rules`."""

from mindseye.grading.scorers.fields import Fields
from mindseye.grading.scorers.published import Anls, Exact, Relaxed, Vqa
from mindseye.grading.scorers.scorer import Scored, Scorer

BUILT_IN = {"exact": Exact, "anls": Anls, "relaxed": Relaxed, "vqa": Vqa, "fields": Fields}

__all__ = ["BUILT_IN", "Fields", "Scored", "Scorer"]
