import numpy as np
import pytest

from dinobot.games.boards.board import CONNECT4
from dinobot.games.boards.review import costliest


@pytest.mark.parametrize(
    ("played", "best", "is_named"),
    [(0.3, 0.45, True), (0.3, 0.35, False), (-0.97, -0.92, False), (-0.998, -0.92, True), (-0.998, -0.99, False)],
)
def test_a_small_cost_counts_only_if_the_move_ends_all_hope(played, best, is_named):
    values = np.array([[played, best, *[np.nan] * 5]])
    assert bool(costliest(CONNECT4, np.array([0]), np.array([0]), values)) == is_named
