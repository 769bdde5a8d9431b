"""Connect 4 and Othello behind PettingZoo's turn-by-turn interface."""

from typing import Any

import gymnasium as gym
import numpy as np
import rich
from pettingzoo import AECEnv

from dinobot.boards.board import Board
from dinobot.boards.drawing import picture, sketch
from dinobot.boards.position import leads, play_rows
from dinobot.errors import one_of

RENDER_MODES = ["human", "ansi", "rgb_array"]


class BoardEnv(AECEnv):
    """`player_0` moves first. In Othello a pass is made for the player, so the other one is selected again.

    Actions: a column of Connect 4, or `8 * row + column` in Othello. An illegal one raises ValueError.
    Observation: `observation`, rows x columns x 2, the player's own discs first; and `action_mask`.
    Reward: at the end, 1 for a win, -1 for a loss and 0 for a draw.
    Time limit: none. A game has at most 42 or 60 moves.
    """

    def __init__(self, board: Board, render_mode: str | None = None) -> None:
        super().__init__()
        self.metadata = {"name": f"{board.name}_v0", "render_modes": RENDER_MODES, "render_fps": 2}
        one_of("render_mode", render_mode, [None, *RENDER_MODES])
        self.board, self.render_mode, self.possible_agents = board, render_mode, ["player_0", "player_1"]
        shapes = {"observation": (board.rows, board.columns, 2), "action_mask": (len(board.moves),)}
        self.action_spaces = {agent: gym.spaces.Discrete(len(board.moves)) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: gym.spaces.Dict({key: gym.spaces.Box(0, 1, shape, np.int8) for key, shape in shapes.items()})
            for agent in self.possible_agents
        }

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
        side, owners = self.possible_agents.index(agent), self.board.owners(self._position)[0]
        legal = self.board.legal(self._position)[0] & (self._position["side"][0] == side)
        discs = np.stack([owners == side, owners == 1 - side], axis=-1)
        return {"observation": discs.view(np.int8), "action_mask": legal.view(np.int8)}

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
