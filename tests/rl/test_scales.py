import numpy as np
import pytest

from dinobot.rl.scales import Moments


def test_moments_merged_batch_by_batch_are_those_of_all_the_rows():
    rows, moments = np.random.default_rng(0).normal(1e6, [1e-3, 50], (100, 2)), Moments((2,))
    for batch in np.split(rows, [1, 1, 40]):
        moments.add(batch)
    assert moments.mean == pytest.approx(rows.mean(0), rel=1e-12)
    assert moments.variance == pytest.approx(rows.var(0), rel=1e-5)
