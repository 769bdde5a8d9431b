"""One game between a person and a model: its moves, its levels, and taking moves back."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.position import leads, play_rows


class Level(NamedTuple):
    """How well the network plays: the size of its search, and how much it errs."""

    max_nodes: int
    noise: float  # added to the values of its moves, so that it errs


LEVELS = {1: Level(0, 0.5), 2: Level(0, 0.15), 3: Level(0, 0.0), 4: Level(60, 0.0), 5: Level(600, 0.0)}


class HumanGame:
    """The positions and moves of one game. `person` is the side that the person plays."""

    def __init__(self, player: SearchPlayer, person: int, level: Level, rng: np.random.Generator) -> None:
        self.board, self.person, self._player, self._rng = player.board, person, player, rng
        self.positions = [self.board.start()]  # each an array of one
        self.moves: list[int] = []
        self.set_level(level)

    def set_level(self, level: Level) -> None:
        self._player, self._noise = replace(self._player, max_nodes=level.max_nodes), level.noise

    @property
    def now(self) -> np.ndarray:
        return self.positions[-1]

    @property
    def over(self) -> bool:
        return not self.now["legal"][0]

    @property
    def persons_turn(self) -> bool:
        return self.now["side"][0] == self.person

    @property
    def lead(self) -> int:
        """The person's, once the game is over."""
        return int(leads(self.now, np.array([self.person]))[0])

    def play(self, action: int) -> None:
        after = self.now.copy()
        play_rows(after, np.array([0]), np.array([action]))
        self.positions.append(after)
        self.moves.append(action)

    def reply(self) -> None:
        """Make the network's move. Gumbel noise makes that a draw from a softmax over the values."""
        values = self._player.values(self.now)[0]
        self.play(int(np.nanargmax(values + self._rng.gumbel(0, self._noise, len(values)))))

    def hint(self) -> np.ndarray:
        """Return the values of the person's moves, as well as the model can tell them, whatever its level."""
        max_nodes = max(self._player.max_nodes, LEVELS[5].max_nodes) if self._player.can_search else 0
        return replace(self._player, max_nodes=max_nodes).values(self.now)[0]

    def undo(self) -> bool:
        """Go back to before the person's last move, if there was one."""
        turns = [number for number, position in enumerate(self.positions[:-1]) if position["side"][0] == self.person]
        if turns:
            del self.positions[turns[-1] + 1 :], self.moves[turns[-1] :]
        return bool(turns)
