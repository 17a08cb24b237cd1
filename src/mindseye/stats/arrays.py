"""The two kinds of array that statistics take. In `Floats`, NaN is no value."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
