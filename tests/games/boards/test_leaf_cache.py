import numpy as np

from dinobot.games.boards.leaf_cache import LeafCache
from dinobot.games.boards.position import play_rows
from dinobot.games.boards.search import SearchSettings, search
from tests.games.boards.references import both_boards


@both_boards
def test_the_cache_saves_the_looks_at_most_roots_and_changes_no_search(board):
    actions, rng, looks = len(board.moves), np.random.default_rng(0), []
    positions, cache, saved = board.openings(np.arange(50) % 8, rng), None, 0
    settings = SearchSettings(1.0, False)

    def value_moves(leaves):  # arbitrary values that depend on the earlier boards too, as with `history`
        looks.append(len(leaves))
        numbers = (leaves["mine"] + 3 * leaves["theirs"] + 5 * leaves["past"].sum((1, 2))) % 9973
        return np.sin(numbers[:, None] * np.arange(1, actions + 1)).astype(np.float32) / 2

    for _ in range(6):
        plain = search(positions, value_moves, actions, 4, settings)
        before, cache = sum(looks), LeafCache(value_moves, cache)
        looks.clear()
        cached = search(positions, cache.value_leaves, actions, 4, settings, value_roots=cache.value_roots)
        np.testing.assert_equal(cached, plain)
        saved += before - sum(looks)
        looks.clear()
        rows = np.flatnonzero(positions["legal"])
        play_rows(positions, rows, np.nanargmax(np.where(plain.tried, plain.values, np.nan)[rows], axis=1))
    assert 0.8 * 5 * 50 < saved <= 5 * 50
