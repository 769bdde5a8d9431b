import numpy as np
import pytest

from dinobot.experiment.comparison import summarise


def test_the_interquartile_mean_ignores_the_outer_quarters():
    assert summarise([1000, 1, 2, 3, 4, 5, 6, -1000])[0] == pytest.approx(3.5)
    assert summarise([17, 1, 3, 5, 7, 9, 11, 13, 100])[0] == pytest.approx((0.75 * 5 + 7 + 9 + 11 + 0.75 * 13) / 4.5)
    assert summarise([4.0]) == (4, 4, 4, 0)


@pytest.mark.parametrize(("count", "ranks"), [(3, (1, 3)), (6, (1, 6)), (9, (2, 8)), (20, (6, 15)), (100, (40, 61))])
def test_the_interval_is_that_of_the_sign_tests_table(count, ranks):
    assert summarise(np.arange(1, count + 1))[1:3] == ranks


@pytest.mark.parametrize("count", [2, 3, 5, 6, 10, 30])
def test_the_interval_holds_the_true_median_as_often_as_it_says(count):
    rng = np.random.default_rng(0)
    summaries = [summarise(rng.lognormal(sigma=2, size=count)) for _ in range(2000)]  # as skewed as points per crash
    confidence = summaries[0].confidence
    assert np.mean([each.low < 1 < each.high for each in summaries]) == pytest.approx(confidence, abs=0.025)
    assert (confidence >= 0.95) == (count >= 6)
