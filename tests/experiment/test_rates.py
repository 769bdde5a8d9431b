import numpy as np
import pytest

from dinobot.experiment.rates import TWO_SIDED, mean_of, per_event


# One-sided 95% limits for a Poisson mean: half the chi-squared quantiles.
@pytest.mark.parametrize(("events", "least", "most"), [(1, 0.0513, 4.744), (10, 5.425, 16.962), (100, 84.139, 118.079)])
def test_bounds_match_the_poisson_table(events, least, most):
    assert per_event(1000, events) == pytest.approx((1000 / events, 1000 / most, 1000 / least), rel=1e-3)


def test_no_event_still_gives_a_lower_bound():
    assert per_event(1000, 0) == (None, pytest.approx(1000 / 2.996, rel=1e-3), None)


def test_more_events_in_the_same_amount_never_rank_higher():
    estimates = [per_event(1000, events).estimate for events in range(4)]
    assert estimates == pytest.approx([1442.7, 1000, 500, 333.3], abs=0.1)


@pytest.mark.parametrize(("count", "quantile"), [(4, 3.182), (12, 2.201), (101, 1.984)])  # from a table of Student's t
def test_a_means_interval_is_students(count, quantile):
    samples = np.random.default_rng(0).normal(size=count)
    mean, low, high = mean_of(samples, TWO_SIDED)
    assert high - mean == pytest.approx(mean - low) == pytest.approx(quantile * samples.std(ddof=1) / count**0.5, 0.01)
