import numpy as np
from scipy import ndimage

from mindseye.documents.ink import blots


def test_marks_are_those_that_labelling_each_pixel_gives():
    random, found = np.random.default_rng(0), 0
    for share in np.tile([0, 0.1, 0.3, 0.5, 1], 40):
        ink = random.random(random.integers(1, 30, 2)) < share
        places = ndimage.find_objects(ndimage.label(ink, np.ones((3, 3)))[0])
        assert blots(ink).tolist() == [[x.start, y.start, x.stop, y.stop] for y, x in places]
        found += len(places)
    assert found > 1000
