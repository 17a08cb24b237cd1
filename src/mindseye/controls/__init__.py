"""Other ways to spend a strategy's compute. Each is a class that plans, runs and scores itself."""

from mindseye.controls.control import Attempt, Control, Measured, Rung
from mindseye.controls.resolution import Resolution
from mindseye.controls.vote import BestOfN, Vote

__all__ = ["Attempt", "BestOfN", "Control", "Measured", "Resolution", "Rung", "Vote"]
