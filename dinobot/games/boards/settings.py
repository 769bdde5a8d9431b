"""The settings that self-play adds to the learner's, and the presets of both games."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from dinobot.rl.settings import Settings, by_name, setting
from dinobot.runtime.errors import DinobotError

TUPLE_NETWORKS = ("tuples", "safe-tuples", "threat-tuples")
SYMMETRIC_NETWORK = "threat-tuples"  # it gives a board and its mirror image the same value


@dataclass(frozen=True)
class BoardSettings(Settings):
    """The learner's settings, and those of self-play."""

    NETWORKS = (*Settings.NETWORKS, *TUPLE_NETWORKS, "tower", "stack-2-3", "stack-3-5")
    REWARDS = ("result", "margin", "flips")
    # A search knows only the game's own results, and a user's function gets those without a penalty.
    FOR_OWN_REWARD = Settings.FOR_OWN_REWARD | {"search": 0, "caution": 0.0}

    opponent: str = setting("self", "who plays the other side", choices=("self", "champion", "pool", "random"))
    play_with: str = setting("online", "the weights that the actor plays with", choices=("online", "average"))
    both_sides: bool = setting(True, "against itself, learn from each side's moves; else a step includes the reply")
    reward: str = setting("result", "what is rewarded: result, margin, flips, or your function")
    search: int = setting(5, "positions looked at for a move in training, whose values become targets", 0, 1000)
    search_after: int = setting(0, "steps before that search begins; until then the network alone chooses", 0, 10**12)
    ranking: float = setting(0.2, "weight in the loss of putting those moves in the search's order", 0, 100)
    noise: float = setting(0.03, "scale of the noise on the search's values, which varies the games")
    regret: bool = setting(False, "add to an n-step target what that noise made its later moves give up")
    resign: float = setting(1.0, "most games are cut off once a side's value is beyond this; 1 is never")
    opening: int = setting(10, "most random moves at the start of a game", 0, 30)
    lopsided: float = setting(0.0, "share of games in which one side mostly takes all the discs that it can")
    greed: float = setting(0.85, "share of that side's moves that do so")
    caution: float = setting(0.0, "in Othello, the penalty for being down to one disc; half of it for two")
    symmetries: bool = setting(True, "replay each position mirrored or turned, at random")
    check_against: str = setting(
        "shipped",
        "the checks' opponents: a ladder up to the shipped model, or random moves alone",
        choices=("shipped", "random"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reward == "flips" and (self.search or self.loss != "huber"):
            raise DinobotError("Flips are no chance of winning. With reward=flips, set search=0 and loss=huber.")
        if self.has_own_reward and self.search:
            raise DinobotError(f"A search cannot look ahead to the reward {self.reward}. Leave out search.")
        if self.search == 1:
            raise DinobotError("A search of one position tries no move. Set search=0 for none, or 2 or more.")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A change to the search makes it begin at once, or else a short run would never use that change."""
        changes = by_name(changes.items())
        return super().changed({"search_after": 0} | changes if changes.keys() & {"search", "ranking"} else changes)

    @property
    def search_ranking(self) -> float | None:
        return self.ranking * (self.loss == "cross-entropy") if self.search else None  # ranking needs logits

    def unused(self) -> dict[str, str]:
        found = super().unused()
        if self.search:
            names = "double", "target_every", "target_rate", "margin", "margin_share"
            found |= dict.fromkeys(names, "with a search")
        else:
            found |= dict.fromkeys(("search_after", "ranking", "noise", "regret", "resign"), "without a search")
        if self.network in TUPLE_NETWORKS or (self.network == "default" and self.observation in ("planes", "sided")):
            found["dueling"] = "with an n-tuple network"
        if self.network == SYMMETRIC_NETWORK or (self.network, self.observation) == ("default", "sided"):
            found["symmetries"] = "with a symmetric network"
        if not self.lopsided:
            found["greed"] = "with lopsided=0"
        if self.loss == "huber":
            found.setdefault("ranking", "with loss=huber")
        return found | ({} if self.opponent == "self" else {"both_sides": f"with opponent={self.opponent}"})


DEFAULT = BoardSettings(
    observation="planes",
    games=1024,
    updates=2,
    batch=1024,
    buffer=60_000,
    warmup=2000,
    priority=0,
    n_step=4,
    learning_rate=0.002,
    weight_decay=0.03,
    average_rate=0.02,
    explore_least=0.02,
    explore_most=0.06,
    margin=0,
    check_steps=1_000_000,
    search=4,
    search_after=10_000_000,
    noise=0.02,
)
TOWER = BoardSettings(
    observation="planes",
    network="tower",
    games=512,
    batch=512,
    buffer=100_000,
    warmup=2000,
    priority=0,
    discount=0.99,
    n_step=16,
    dueling=True,
    optimiser="muon",
    learning_rate=0.004,
    weight_decay=0.05,
    average_rate=0.02,
    explore_least=0.02,
    explore_most=0.2,
    margin=0,
    check_steps=200_000,
)
CLASSIC = BoardSettings(
    observation="signed",
    games=250,
    batch=250,
    buffer=50_000,
    warmup=1000,
    priority=0,
    discount=0.99,
    n_step=1,
    double=True,
    loss="huber",
    width=16,
    learning_rate=0.001,
    weight_decay=0,
    target_every=40,
    target_rate=1,
    average_rate=1,
    explore_least=0.1,
    explore_most=0.1,
    margin=0,
    check_steps=1000,
    both_sides=False,
    search=0,
    ranking=0,
    opening=0,
    symmetries=False,
    check_against="random",
)


CONNECT4_DEFAULT = replace(
    DEFAULT,
    observation="sided",
    discount=0.998,
    width=128,
    learning_rate=0.003,
    play_with="average",
    search_after=3_000_000,
    noise=0.12,
    regret=True,
    resign=0.75,
    opening=14,
)
CONNECT4_PRESETS = {
    "default": CONNECT4_DEFAULT,
    "quick": CONNECT4_DEFAULT,  # a second name, which users' commands may have
    "tower": replace(TOWER, observation="sided"),
    "classic": CLASSIC,
}
OTHELLO_PRESETS = {
    "default": replace(
        DEFAULT,
        discount=1.0,
        reward="margin",
        width=32,
        explore_least=0.01,
        opening=16,
        lopsided=0.3,
        caution=0.3,
    ),
    "tower": replace(TOWER, discount=1.0, reward="margin", lopsided=0.25),
    "classic": replace(CLASSIC, observation="history", dueling=True, opponent="champion", reward="flips"),
}
