"""Self-play for both games: the DQN trainer with an opponent, and its checks."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from dinobot.experiment.plan import Plan
from dinobot.experiment.rates import Rate, in_percent
from dinobot.experiment.run import Evaluator, Trainer
from dinobot.games.boards.board import BOARDS, CONNECT4
from dinobot.games.boards.env import BoardGames
from dinobot.games.boards.ladder import ladder_scores
from dinobot.games.boards.leaf_cache import LeafCache
from dinobot.games.boards.match import match, paired_openings
from dinobot.games.boards.opponents import Player, random_player
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.search import SearchSettings, search
from dinobot.games.boards.settings import SYMMETRIC_NETWORK, BoardSettings
from dinobot.rl.actor import Experience, act
from dinobot.rl.feature_maps import find_empty
from dinobot.rl.model import Model, tensors_under, weights_of
from dinobot.rl.replay import Batch, augmented
from dinobot.rl.settings import Settings
from dinobot.rl.tensorfile import Arrays
from dinobot.rl.trainer import DQNTrainer
from dinobot.runtime.errors import DinobotError

CHECK_GAMES, CHECK_BATCHES, POOL = 100, 20, 8
SURVEY_STEPS = 50_000  # between two surveys, which cost more than a check
SURVEY_OPENING = 4
# The constants of the search in training, which looks more widely than that in play.
WIDE_SEARCH: dict[str, Any] = {"exploration": 1.0, "prior_temperature": 0.2, "backup_temperature": 0.05}


class SelfPlay(DQNTrainer):
    """A DQN trainer that keeps past selves: the champion, which did best against random, or a pool of the latest."""

    def __init__(self, model: Model, settings: BoardSettings, seed: int, device: str, threads: int) -> None:
        self.board, self._board_settings = BOARDS[model.task.game], settings
        super().__init__(model, self._act, settings, seed, device, threads, self._prepare_batch)
        self.past = deque([model.copy()], maxlen=POOL if settings.opponent == "pool" else 1)
        self._champion_wins, self._surveyed_steps = -1, 0
        self._augments = settings.symmetries and model.task.network != SYMMETRIC_NETWORK
        self._search_begins = settings.search_after - model.origin.get("steps", 0)  # a model brings its own steps

    @property
    def _awaits_search(self) -> bool:
        """Whether the search has yet to begin. A young network gains more from many quick games than from good ones."""
        return bool(self._board_settings.search) and self.steps < self._search_begins

    @property
    def updates_per_round(self) -> int:
        """Half as many before the search begins, or else the actor would mostly wait for the learner."""
        return math.ceil(self.settings.updates / (2 if self._awaits_search else 1))

    def random_scores(self, model: Model) -> Iterator[Rate]:
        """Yield the percentage of games that the network alone wins against random, in more and more games."""
        opponent, wins = random_player(np.random.default_rng([self.seed, self.steps, *b"check"])), 0
        for batches in range(1, CHECK_BATCHES + 1):
            wins += match(SearchPlayer(model), opponent, self.board.start(CHECK_GAMES)).wins
            yield in_percent(wins, batches * CHECK_GAMES)

    def after_check(self, model: Model, score: Rate) -> dict[str, Any]:
        """Return a check's further metrics, and let the model join the past selves if it has earned that."""
        if self._board_settings.check_against != "random":
            score = next(self.random_scores(model))
        notes, wins = self._survey(model), round(score.estimate * CHECK_GAMES / 100)
        if self._board_settings.opponent == "pool" or wins > self._champion_wins:
            self.past.append(model.copy())
            self._champion_wins = wins
        return {"won_against_random": wins} | notes

    def get_state(self) -> Arrays:
        state = {"champion_wins": np.array(self._champion_wins), "surveyed_steps": np.array(self._surveyed_steps)}
        for number, model in enumerate(self.past):
            state |= {f"past/{number}/{name}": array for name, array in weights_of(model.network).items()}
        return super().get_state() | state

    def set_state(self, state: Arrays) -> None:
        super().set_state(state)
        self._champion_wins, self._surveyed_steps = int(state["champion_wins"]), int(state["surveyed_steps"])
        blank = self.past.pop()
        while weights := tensors_under(state, f"past/{len(self.past)}/"):
            self.past.append(blank.copy())
            self.past[-1].network.load_state_dict(weights)

    def _acting_weights(self) -> list[Tensor]:
        return self.learner.weights[self._board_settings.play_with]

    def _survey(self, model: Model) -> dict[str, Any]:
        """Now and then, return the mean lead over the latest past self, and each layer's share of empty maps."""
        if self.steps < self._surveyed_steps + min(self._surveyed_steps, SURVEY_STEPS):
            return {}
        self._surveyed_steps = self.steps
        player, seen, rng = SearchPlayer(model), [], np.random.default_rng([self.seed, self.steps, *b"survey"])

        def watched(positions: np.ndarray) -> np.ndarray:
            seen.append(player.observe(positions[:16]))
            return player(positions)

        openings = paired_openings(self.board, CHECK_GAMES, SURVEY_OPENING, rng)
        leads = match(watched, SearchPlayer(self.past[-1]), openings).leads
        empty = find_empty(model, np.concatenate(seen))
        return {"champion_lead": float(np.mean(leads)), "empty_maps": [round(float(dead.mean()), 3) for dead in empty]}

    def _prepare_batch(self, batch: Batch, rng: np.random.Generator) -> Batch:
        if self._board_settings.regret and batch.searched is not None:
            batch = batch._replace(rewards=batch.rewards + self.replay.later_regrets(batch.slots))
        if self._awaits_search:  # the stored values are the network's own: good for bootstrapping, but no lesson
            batch = batch._replace(searched=None)
        return augmented(self.board.symmetries, batch, rng) if self._augments else batch

    def _opponent(self, snapshot: Model, rng: np.random.Generator) -> Player | None:
        """Return who replies within a step. There is nobody if both sides' moves are steps."""
        if self._board_settings.opponent == "random":
            return random_player(rng)
        if self._board_settings.opponent == "self":
            return None if self._board_settings.both_sides else SearchPlayer(snapshot)
        return lambda positions: SearchPlayer(self.past[rng.integers(len(self.past))])(positions)

    def _act(self, snapshot: Model, _: Settings, seed: int) -> Generator[Experience]:
        """Return the actor's stream of experience. If `search` is set, a search picks the moves."""
        settings, rng = self._board_settings, np.random.default_rng([seed, *b"selfplay"])
        games = BoardGames(self.board, settings, self._opponent(snapshot, rng))
        wider = SearchSettings(settings.discount, settings.reward == "margin", caution=settings.caution, **WIDE_SEARCH)
        player, actions, cache = SearchPlayer(snapshot), len(self.board.moves), None

        def think() -> tuple[np.ndarray, np.ndarray]:
            nonlocal cache
            cache, looks = LeafCache(player.network_values, cache), 1 if self._awaits_search else settings.search
            found = search(games.positions, cache.value_leaves, actions, looks, wider, value_roots=cache.value_roots)
            values = np.where(found.tried | self._awaits_search, found.values, np.nan)
            games.resign(np.abs(np.fmax.reduce(values, axis=1)) > settings.resign)
            return np.nan_to_num(values + rng.gumbel(0, settings.noise, values.shape), nan=-9).argmax(1), values

        return act(games, snapshot, settings, seed, think if settings.search else None)


def make_trainer(plan: Plan) -> tuple[Trainer, Evaluator]:
    """Return the self-play trainer, and the evaluator that the setting `check_against` asks for."""
    settings = plan.settings
    if BOARDS[plan.game.name] is CONNECT4 and settings.reward in ("margin", "flips"):
        raise DinobotError(f"Connect 4 has no {settings.reward} to reward. Set reward=result.")
    if BOARDS[plan.game.name] is CONNECT4 and settings.caution:
        raise DinobotError("No side can lose its discs in Connect 4, so it needs no caution. Leave that setting out.")
    trainer = SelfPlay(plan.first_model(), settings, plan.seed, plan.device, plan.threads)
    evaluator = Evaluator(
        "percent won against random", trainer.random_scores, settings.check_steps, notes=trainer.after_check
    )
    if settings.check_against == "random":
        return trainer, evaluator
    return trainer, evaluator._replace(
        measure="percent scored on the ladder", scores=partial(ladder_scores, plan.game.load_model())
    )
