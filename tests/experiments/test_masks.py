import numpy as np
import pytest
from experiments.masks import Noise

RADIUS = np.hypot(*(np.indices((300, 300)) - 150))
RING = (RADIUS > 40) & (RADIUS < 120)


def test_no_noise_leaves_a_mask_and_its_hole_as_they_are():
    assert (Noise(0, False).apply(RING, np.random.default_rng(1)) == RING).all()


@pytest.mark.parametrize("spacing_px", [1, 10])
@pytest.mark.parametrize("grow_only", [False, True])
def test_noise_stays_near_the_outline_and_shrinks_only_if_it_may(grow_only, spacing_px):
    noisy = Noise(2, grow_only, spacing_px).apply(RING, np.random.default_rng(1))
    assert (RING & ~noisy).any() != grow_only
    from_outline = np.minimum(abs(RADIUS - 40), abs(RADIUS - 120))[noisy != RING]
    assert 0.6 < from_outline.mean() < 1.5  # 0.63 sigma, and a fifth less between moved points.
    assert from_outline.max() < 10
