"""Learning the sizes of returns and of observations, so that no setting depends on their units."""

import numpy as np
import torch

from dinobot.rl.encoders import Standardised
from dinobot.rl.networks import QNetwork
from dinobot.rl.replay import Round
from dinobot.rl.tensorfile import Arrays

UNITS = 3.0  # the output for a return of the usual size. With less, the gaps between actions drown in noise


class Moments:
    """The mean and the variance of all the rows seen so far, merged batch by batch (Chan's formula)."""

    def __init__(self, shape: tuple[int, ...] = ()) -> None:
        self.count, self.mean, self.variance = 0, np.zeros(shape), np.zeros(shape)

    def add(self, rows: np.ndarray) -> None:
        if len(rows):
            self.count += len(rows)
            share, gap = len(rows) / self.count, rows.mean(0, dtype=np.float64) - self.mean
            self.variance = (1 - share) * (self.variance + share * gap**2) + share * rows.var(0, dtype=np.float64)
            self.mean = self.mean + share * gap


class Scales:
    """Follows the experience, and writes what it finds into the online network, where that has a place for it.

    Where the range of values is not known, Q = `value_scale` · output. The scale follows the largest root mean square
    that the discounted sums of rewards have had. It depends on the rewards alone, so growing values cannot feed it.
    """

    def __init__(self, network: QNetwork, games: int, is_trained: bool) -> None:
        self._network, self._sums, self._is_fixed = network, np.zeros(games), is_trained
        self._encoder = next((each for each in network.modules() if isinstance(each, Standardised)), None)
        self._moments = {"returns": Moments()} if network.value_scale is not None else {}
        self._moments |= {"frames": Moments(tuple(self._encoder.mean.shape))} if self._encoder else {}
        self._largest = 0.0

    @property
    def of_values(self) -> float:
        """The size of a usual value; 1 where the range of values is known."""
        return 1.0 if self._network.value_scale is None else float(self._network.value_scale)

    def add(self, new: Round, discount: float) -> None:
        """Take in one round. A model that came trained keeps its scales, since its weights depend on them."""
        if self._is_fixed:
            return
        if (returns := self._moments.get("returns")) and self._network.value_scale is not None:
            self._sums = (discount * self._sums + new.rewards) * ~new.last
            returns.add(self._sums[~new.last])
            self._largest = max(self._largest, float(np.sqrt(returns.mean**2 + returns.variance)))
            self._network.value_scale.fill_(self._largest / UNITS or 1.0)
        if (frames := self._moments.get("frames")) and self._encoder:
            frames.add(new.frames)
            deviation = np.where(frames.variance > 1e-12 * frames.mean**2, np.sqrt(frames.variance), 1.0)
            self._encoder.mean.copy_(torch.as_tensor(frames.mean))
            self._encoder.deviation.copy_(torch.as_tensor(deviation))

    def get_state(self) -> Arrays:
        state = {"scales/largest": np.array(self._largest)} if self._moments else {}
        for name, moments in self._moments.items():
            state |= {f"scales/{name}/{key}": np.array(value) for key, value in vars(moments).items()}
        return state

    def set_state(self, state: Arrays) -> None:
        self._largest = float(state.get("scales/largest", 0.0))
        for name, moments in self._moments.items():
            vars(moments).update({key: state[f"scales/{name}/{key}"][()] for key in vars(moments)})
