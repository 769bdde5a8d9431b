"""Connect 4 and Othello behind PettingZoo's turn-by-turn interface."""

from typing import Any

import gymnasium as gym
import numpy as np
import rich
from pettingzoo import AECEnv
from pettingzoo.utils import OrderEnforcingWrapper

from dinobot.games.boards.board import BOARDS, Board
from dinobot.games.boards.drawing import picture, sketch
from dinobot.games.boards.encodings import ENCODINGS, Encoding
from dinobot.games.boards.position import leads, play_rows
from dinobot.runtime.errors import one_of

RENDER_MODES = ["human", "ansi", "rgb_array"]


class BoardEnv(AECEnv):
    """`player_0` moves first. In Othello a pass is made for the player, so the other one is selected again.

    Actions: a column of Connect 4, or `8 * row + column` in Othello. An illegal one raises ValueError.
    Observation: `observation`, rows x columns x 2, the player's own discs first; and `action_mask`. With a `encoding`,
    `observation` is what a model with that observation takes.
    Reward: at the end, 1 for a win, -1 for a loss and 0 for a draw.
    Time limit: none. A game has at most 42 or 60 moves.
    """

    def __init__(self, board: Board, render_mode: str | None = None, encoding: Encoding | None = None) -> None:
        super().__init__()
        self.metadata = {"name": f"{board.name}_v0", "render_modes": RENDER_MODES, "render_fps": 2}
        self.render_mode = one_of("render_mode", render_mode, [None, *RENDER_MODES])
        self.board, self._encoding, self.possible_agents = board, encoding, ["player_0", "player_1"]
        self.action_spaces = {agent: gym.spaces.Discrete(len(board.moves)) for agent in self.possible_agents}
        self.observation_spaces = {agent: self._new_space() for agent in self.possible_agents}

    def _new_space(self) -> gym.Space:
        board = self.board
        planes: gym.Space = gym.spaces.Box(0, 1, (board.rows, board.columns, 2), np.int8)
        if self._encoding:
            planes = gym.spaces.Box(0, 255, (1, len(self._encoding.planes), board.rows, board.columns), np.uint8)
        return gym.spaces.Dict(
            {"observation": planes, "action_mask": gym.spaces.Box(0, 1, (len(board.moves),), np.int8)}
        )

    def observation_space(self, agent: str) -> gym.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> None:
        self._position, self.agents = self.board.start(), list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        position = self._position.copy()
        if position["side"][0] != (side := self.possible_agents.index(agent)):  # it waits, and sees its own side
            position["mine"], position["theirs"] = self._position["theirs"], self._position["mine"]
            position["side"], position["legal"] = side, 0
        if self._encoding:
            planes = self._encoding.observe(self.board, position)[0]
        else:
            planes = np.stack([self.board.cells(position[own])[0] for own in ("mine", "theirs")], axis=-1).view(np.int8)
        return {"observation": planes, "action_mask": self.board.legal(position)[0].view(np.int8)}

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection]:
            return self._was_dead_step(action)
        play_rows(self._position, np.array([0]), np.array([int(action)]))
        self.agent_selection = self.possible_agents[self._position["side"][0]]
        if not self._position["legal"][0]:
            results = np.sign(leads(self._position.repeat(2), np.arange(2))).tolist()
            self.rewards, self.terminations = (
                dict(zip(self.agents, results, strict=True)),
                dict.fromkeys(self.agents, True),
            )
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        if self.render_mode == "human":
            return rich.print(sketch(self.board, self._position))
        if self.render_mode == "ansi":
            return sketch(self.board, self._position).plain
        return picture(self.board, self._position) if self.render_mode else None

    def close(self) -> None:
        pass


def make_env(game: str, render_mode: str | None, observation: str | None) -> AECEnv:
    """Return a board's environment, with PettingZoo's usual check that it is reset before it is used."""
    encoding = None if observation is None else ENCODINGS[one_of("board observation", observation, ENCODINGS)]
    return OrderEnforcingWrapper(BoardEnv(BOARDS[game], render_mode, encoding))
