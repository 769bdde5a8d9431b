"""All that the learner knows of a game."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dinobot.runtime.errors import DinobotError

if TYPE_CHECKING:
    from dinobot.runtime.parts import Part

DEFAULT = "default"  # as the name of a network or a reward: the one that the game and the observation bring


@dataclass(frozen=True)
class Task:
    """One way to learn a game: an observation, a network and a reward. A model file names its task."""

    game: str
    observation: str
    shape: tuple[int, ...]  # of an observation. If it is `stacked`: frames, oldest first, then the shape of a frame
    actions: int
    value_range: tuple[float, float] | None  # the least and the most that a discounted return can be, if that is known
    network: str
    # Makes the network's body from `shape`, a width and `actions`. See `QNetwork`.
    make_body: Callable[[tuple[int, ...], int, int], Any] = field(compare=False, repr=False)
    # Makes, from `shape`, the module that turns observations into floats for a general network. See `rl/encoders.py`.
    make_encoder: Any = field(default=None, compare=False, repr=False)
    dtype: str = "uint8"  # of an observation
    stacked: bool = True
    first_action: int = 0  # what the environment calls action 0
    # Those of "observation", "network" and "reward" that are the user's own. None: a reward that was not handed over.
    own: Mapping[str, Part | None] = field(default_factory=dict, compare=False, repr=False)
    reward: str = DEFAULT  # or the name of the user's own
    usual_network: bool = True  # the network is the one that the observation brings

    @property
    def frames(self) -> int:
        """How many frames an observation has."""
        return self.shape[0] if self.stacked else 1

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return self.shape[1:] if self.stacked else self.shape

    @property
    def parts(self) -> list[Part]:
        """The user's own functions in it."""
        return [part for part in self.own.values() if part]

    def misfit(self, network: str) -> DinobotError:
        """Return the error for a built-in network that does not suit the observation."""
        return DinobotError(
            f"The network {network} cannot take the observation {self.observation}, of shape {self.shape}. "
            "Leave out network, or set another."
        )

    def describe(self) -> dict[str, Any]:
        """Return the task as a model file's header holds it. Each of the user's parts has the hash of its text."""
        facts = {name: getattr(self, name) for name in ("game", "observation", "shape", "actions", "value_range")}
        facts |= {"network": self.network} | ({"reward": self.reward} if "reward" in self.own else {})
        return facts | ({"own": {kind: part and part.digest for kind, part in self.own.items()}} if self.own else {})
