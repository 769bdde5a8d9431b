import pytest

from dinobot.runtime.plots import new_figure, tidy, to_png


@pytest.mark.parametrize(
    ("scale", "low", "high", "some"),
    [
        ("log", 210, 340, {"250", "300"}),
        ("log", 40, 6000, {"50", "200", "5k"}),
        ("log", 50, 3e6, {"100", "10k", "1M"}),
        ("linear", -0.55, 0.5, {"-0.4", "0", "0.2"}),
    ],
)
def test_ticks_are_plain_numbers_and_there_are_enough(scale, low, high, some):
    axes = (figure := new_figure(7, 4)).subplots()
    axes.set(yscale=scale, ylim=(low, high))
    tidy(axes)
    to_png(figure)
    labels = {
        label.get_text() for label in axes.get_yticklabels(which="both") if low <= label.get_position()[1] <= high
    }
    assert some <= labels
    assert len(labels - {""}) <= 10
