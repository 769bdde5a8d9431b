"""Many board games behind Gymnasium's vector interface: what the learner practises on."""

import gymnasium as gym
import numpy as np

from dinobot.games.boards.board import Board
from dinobot.games.boards.encodings import ENCODINGS
from dinobot.games.boards.match import answer
from dinobot.games.boards.opponents import Player, greedy
from dinobot.games.boards.position import leads, open_randomly, perils, play_rows, terminal_value
from dinobot.games.boards.settings import BoardSettings
from dinobot.rl.vector import BatchedEnv, Info, VectorStep
from dinobot.runtime.compiled import new_compiled_rng

LOPSIDED_DISCS = 40
PLAYED_OUT = 5  # one game in so many is never resigned, or else a wrong certainty would never be corrected


class BoardGames(BatchedEnv):
    """Without an `opponent`, a step is one move of either side. With one, a step includes its reply.

    Observation: the view of the side to move.
    Reward, for the side that made the step. `result`: 1 for a win and -1 for a loss. `margin`: the same, graded by the
    margin in discs. `flips`: the discs that it flipped, less those that the reply flipped. With `caution`, a side that
    has to move with one or two discs pays a penalty, and the other side gains it.
    Start: after up to `opening` random moves.
    Info: `action_mask`; `sign`, which is -1 where the other side moves next; `score`, the lead in a finished game;
    `forced_action`, a move to make in place of the chosen one, or -1. In the `lopsided` share of the games, one side is
    mostly forced to take all the discs that it can. Those games are cut off at 40 discs.
    """

    def __init__(self, board: Board, settings: BoardSettings, opponent: Player | None) -> None:
        self.board, self.encoding, self._opponent = board, ENCODINGS[settings.observation], opponent
        shape = self.encoding.observe(board, board.start()).shape[1:]
        super().__init__(settings.games, gym.spaces.Box(0, 255, shape, np.uint8), len(board.moves))
        self._reward, self._opening, self._greed = settings.reward, settings.opening, settings.greed
        self._caution = settings.caution
        self._lopsided = np.arange(self.num_envs) < settings.lopsided * self.num_envs

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self.positions, self._compiled_rng = self.board.start(self.num_envs), new_compiled_rng(self.np_random)
        self._cut_off, self._greedy = np.zeros(self.num_envs, bool), greedy(self.np_random.spawn(1)[0])
        self._resigned = np.zeros(self.num_envs, bool)
        self._restart(np.arange(self.num_envs))
        return self.encoding.observe(self.board, self.positions), {"action_mask": self.board.legal(self.positions)}

    def resign(self, decided: np.ndarray) -> None:
        """Cut most of the `decided` games off after their next step. Little is left to learn from them."""
        self._resigned = decided & (np.arange(self.num_envs) % PLAYED_OUT > 0)

    def step(self, actions: np.ndarray) -> VectorStep:
        positions, before = self.positions, self.positions.copy()
        going, sides = (before["legal"] != 0) & ~self._cut_off, before["side"]
        play_rows(positions, np.flatnonzero(going), np.asarray(actions, np.int64)[going])
        if self._opponent:
            answer(positions, 1 - sides, self._opponent)
        signs = np.where(positions["side"] == sides, 1, -1)
        terminated = going & (positions["legal"] == 0)
        rewards, scores = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        scores[terminated] = leads(positions[terminated], sides[terminated])
        if self._reward == "flips":
            own = np.where(signs > 0, positions["mine"], positions["theirs"])
            rewards[going] = (np.bitwise_count(own).astype(int) - np.bitwise_count(before["mine"]) - 1)[going]
        else:
            rewards[terminated] = signs[terminated] * [
                terminal_value(position, self._reward == "margin") for position in positions[terminated]
            ]
        if self._caution:
            rewards -= self._caution * going * signs * perils(positions)
        self._restart(np.flatnonzero(~going))
        discs = np.bitwise_count(positions["mine"] | positions["theirs"])
        self._cut_off = going & ~terminated & (self._resigned | self._lopsided & (discs >= LOPSIDED_DISCS))
        info = {
            "action_mask": self.board.legal(positions),
            "sign": signs,
            "score": scores,
            "forced_action": self._forced_actions() if self._lopsided[0] else -1,
        }
        return self.encoding.observe(self.board, positions), rewards, terminated, self._cut_off, info

    def _forced_actions(self) -> np.ndarray:
        """Return a greedy move for the games where the greedy side is to move, and -1 for the others."""
        to_move = (self.positions["side"] == np.arange(self.num_envs) % 2) & (self.positions["legal"] != 0)
        rows, forced_actions = np.flatnonzero(self._lopsided & to_move), np.full(self.num_envs, -1)
        if len(rows := rows[self.np_random.random(len(rows)) < self._greed]):
            forced_actions[rows] = self._greedy(self.positions[rows])
        return forced_actions

    def _restart(self, rows: np.ndarray) -> None:
        """Start these games anew, from random openings."""
        while len(rows):
            moves = self.np_random.integers(self._opening + 1, size=len(rows))
            open_randomly(self.positions, self.board.game, rows, moves, self._compiled_rng)
            if self._opponent:  # it has the next move in half of the games
                sides = 1 - self.positions["side"]
                sides[rows] = self.np_random.integers(2, size=len(rows))
                answer(self.positions, sides, self._opponent)
            rows = rows[self.positions["legal"][rows] == 0]
