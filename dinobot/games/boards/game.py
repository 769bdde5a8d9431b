"""Connect 4 and Othello as `Game`s: their options for each command, and where the work is done."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from dinobot.games.boards.settings import CONNECT4_PRESETS, OTHELLO_PRESETS, TUPLE_NETWORKS
from dinobot.games.game import Game, Ranking
from dinobot.games.maps import SurveySteps
from dinobot.rl.task import Task
from dinobot.runtime.errors import need_extra
from dinobot.runtime.options import Option, Ray
from dinobot.runtime.results import Result
from dinobot.web.scenes import Chart, Demonstration

MAX_SEARCH = 20_000
Search = Annotated[int, Option("Let the network look at up to N positions a move; 0 is no search.", high=MAX_SEARCH)]


def _wins_against_random(check: Mapping[str, Any]) -> dict[str, float | None]:
    return {"won": check.get("won_against_random")}


@dataclass(eq=False)
class BoardGame(Game):
    """A board game of two sides, learned by self-play."""

    name: str
    presets: dict[str, Any]
    networks: dict[str, str]  # for each observation, the name of its network

    def __post_init__(self) -> None:
        self.ranking = Ranking("percent scored", operator.attrgetter("in_percent"), 0.95)
        self.chart = Chart("Percent won against random moves", _wins_against_random)

    @property
    def tasks(self) -> Sequence[Task]:
        from dinobot.games.boards.networks import make_task

        return [make_task(self.name, observation, network) for observation, network in self.networks.items()]

    def bodies(self, task: Task) -> Mapping[str, Any]:
        from dinobot.games.boards.networks import BODIES

        if self.networks[task.observation] in TUPLE_NETWORKS:
            return BODIES
        # These read each side's discs from its own plane.
        return {name: body for name, body in BODIES.items() if name not in (*TUPLE_NETWORKS, "tower")}

    def sample_observations(self, model: Any, count: int) -> Any:
        """Return observations from the model's games against itself."""
        import numpy as np

        from dinobot.games.boards.maps import self_play
        from dinobot.games.boards.player import SearchPlayer

        return SearchPlayer(model).observe(self_play(SearchPlayer(model), count, np.random.default_rng(0)))

    def demonstrate(self, model: Any, seed: int) -> Demonstration:
        from dinobot.games.boards.scenes import demonstrate

        return demonstrate(model, seed)

    def make_trainer(self, plan: Any) -> Any:
        from dinobot.games.boards.selfplay import make_trainer

        return make_trainer(plan)

    def evaluate(
        self,
        player: Any,
        seed: int,
        threads: int,
        *,
        against: Annotated[
            object, Option("random, win-or-block, mcts, mcts:ROLLOUTS, shipped, or a model.", metavar="WHO")
        ] = "random",
        games: Annotated[int, Option("Games to play, colours alternating.", 1, 10**6)] = 200,
        opening: Annotated[
            int | None,
            Option("Random moves before each pair of games.", high=30, shown_default="0; for a model, 4 or more"),
        ] = None,
        search: Search = 0,
        ray: Ray = None,
    ) -> Result:
        """Play a match."""
        from dinobot.games.boards.evaluation import hold_match

        return hold_match(self, player, against, games, opening, search, seed, threads, ray)

    def play(
        self,
        player: Any,
        seed: int | None,
        *,
        level: Annotated[int | None, Option("How well it plays; at 1 it errs often.", 1, 5, shown_default="3")] = None,
        search: Annotated[
            int | None, Option("In place of a level: look at up to N positions a move.", high=MAX_SEARCH)
        ] = None,
        second: Annotated[bool, Option("Let the network move first.")] = False,
        web: Annotated[bool, Option("Play in the browser, and not in the terminal.")] = False,
    ) -> Result:
        """Play against the user."""
        from dinobot.games.boards.human_game import choose_level
        from dinobot.games.boards.play_page import play_in_browser
        from dinobot.games.boards.terminal import play_human

        return (play_in_browser if web else play_human)(player, choose_level(level, search), second, seed)

    def analyse(
        self,
        player: Any,
        file: Any,
        threads: int,
        *,
        format: Annotated[
            str | None,
            Option("moves, pons, pgn, ggf, wthor or obf.", metavar="NAME", shown_default="by the file's suffix"),
        ] = None,
        search: Search = 0,
        review: Annotated[bool, Option("Go through whole games, and list the moves that cost most.")] = False,
        web: Annotated[bool, Option("Review the games in the browser, and step through them.")] = False,
    ) -> Result:
        """Value the moves in the positions of a file, or of a list of lines."""
        from dinobot.games.boards import analysis, file_page, files
        from dinobot.games.boards import review as reviewing
        from dinobot.games.boards.player import SearchPlayer

        player = SearchPlayer(player, search)
        games = files.read_file(player.board, file, format)
        if web:
            return file_page.browse(player, games)
        return (reviewing.review if review else analysis.analyse)(player, games, threads)

    def maps(
        self,
        player: Any,
        out: Path,
        seed: int,
        *,
        moves: Annotated[
            str | None, Option("Draw the position after these.", metavar="MOVES", shown_default="one from its own game")
        ] = None,
        steps: SurveySteps = 5000,
    ) -> Result:
        """Draw the feature maps of a position, for both sides."""
        from dinobot.games.boards.maps import survey_and_draw

        return survey_and_draw(player or self.load_model(), out, moves, steps, seed)

    def board_env(self, render_mode: str | None, observation: str | None) -> Any:
        """Return the game as a PettingZoo environment."""
        need_extra("pettingzoo", "board_env")
        from dinobot.games.boards.pettingzoo_env import make_env

        return make_env(self.name, render_mode, observation)


CONNECT4 = BoardGame(
    "connect4", CONNECT4_PRESETS, {"planes": "tuples", "sided": "threat-tuples", "signed": "stack-2-3"}
)
OTHELLO = BoardGame("othello", OTHELLO_PRESETS, {"planes": "safe-tuples", "history": "stack-3-5"})
