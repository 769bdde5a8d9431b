import numpy as np
import pytest

from dinobot.comparison import summarise


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert summarise([1000, 1, 2, 3, 4, 5, 6, -1000])[0] == pytest.approx(3.5)
    assert summarise([17, 1, 3, 5, 7, 9, 11, 13, 100])[0] == pytest.approx((0.75 * 5 + 7 + 9 + 11 + 0.75 * 13) / 4.5)
    assert summarise([4.0]) == (4, 4, 4)


def test_the_interval_holds_the_true_value_about_95_times_in_100():
    random = np.random.default_rng(0)
    held = [low < 0 < high for _, low, high in (summarise(random.normal(size=30)) for _ in range(200))]
    assert 0.9 <= np.mean(held) <= 0.99
