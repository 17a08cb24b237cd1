"""Measuring what the simulator assumes: what checkers catch, and how visual real problems are."""

from mindseye.calibration.features import estimate_vbp
from mindseye.calibration.rates import Calibration, calibrate

__all__ = ["Calibration", "calibrate", "estimate_vbp"]
