"""Looking inside a network: its feature maps, and which of them are dead."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import torch

from dinobot.rl.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def feature_maps(model: Model, observations: np.ndarray) -> list[np.ndarray]:
    """Return the output of each convolution: observations x maps x height x width."""
    with torch.inference_mode():
        inputs = torch.from_numpy(observations).to(model.network.device)
        return [maps.cpu().numpy() for maps in model.network.body.feature_maps(inputs)]


def layer_word(model: Model) -> str:
    """Return what to call the layers that `feature_maps` gives."""
    return "Hidden layer" if getattr(model.network.body, "is_dense", False) else "Convolution"


def find_empty(model: Model, observations: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Return, for each convolution, the mask of the maps that are zero for all these observations."""
    remaining, peaks = iter(observations), []
    while batch := list(islice(remaining, 512)):
        peaks.append([maps.max(axis=(0, 2, 3)) for maps in feature_maps(model, np.array(batch))])
    return [np.max(layer, axis=0) == 0 for layer in zip(*peaks, strict=True)]


def draw_tiles(axes: Axes, maps: np.ndarray, dead: np.ndarray, across: int) -> None:
    """Draw one observation's maps side by side, with the dead ones in red."""
    from matplotlib.patches import Rectangle

    count, height, width = maps.shape
    sheet = np.full((math.ceil(count / across) * (height + 1), across * (width + 1)), np.nan)
    for index, tile in enumerate(maps):
        top, left = index // across * (height + 1), index % across * (width + 1)
        sheet[top : top + height, left : left + width] = tile
        if dead[index]:
            axes.add_patch(Rectangle((left - 0.5, top - 0.5), width, height, color="C3", alpha=0.25, linewidth=0))
    axes.imshow(sheet, cmap="Blues", vmin=0)
    axes.set_axis_off()
