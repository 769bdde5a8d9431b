"""The feature maps of each convolution, drawn beneath the step that caused them."""

import math
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dinobot.dino.keys import ACTION_NAMES
from dinobot.dino.lens import LENSES
from dinobot.dino.observation import HISTORY
from dinobot.dino.play import Step
from dinobot.files import replacing
from dinobot.learn.model import Model


def feature_maps(model: Model, observations: np.ndarray) -> list[np.ndarray]:
    """For each convolution: observations x maps x height x width."""
    with torch.inference_mode():
        return [maps.numpy() for maps in model.network.body.feature_maps(torch.from_numpy(observations))]


def find_empty(model: Model, observations: Iterable[np.ndarray]) -> list[np.ndarray]:
    """For each convolution, which maps are zero for all these observations."""
    remaining, peaks = iter(observations), []
    while batch := list(islice(remaining, 512)):
        peaks.append([maps.max(axis=(0, 2, 3)) for maps in feature_maps(model, np.array(batch))])
    return [np.max(layer, axis=0) == 0 for layer in zip(*peaks, strict=True)]


def draw_maps(path: Path, model: Model, step: Step, empty: list[np.ndarray], surveyed: int) -> None:
    observation, lens = step.observation[None], LENSES[model.task.observation]
    layers, (actions, values) = feature_maps(model, observation), model.decide(observation)
    figure = Figure(figsize=(10, 11), layout="constrained")
    top, middle, bottom = figure.subfigures(3, 1, height_ratios=[2.9, 2.4, 5.5], squeeze=False)[:, 0]

    axes = top.subplots()
    assert step.picture is not None
    axes.imshow(step.picture, cmap="gray", vmin=0, vmax=255)
    axes.add_patch(Rectangle(lens.area[:2], *lens.area[2:], fill=False, color="C0", linestyle=":"))
    risks = ", ".join(f"{name} {max(-value, 0):.3%}" for name, value in zip(ACTION_NAMES, values[0], strict=True))
    axes.set(title=f"Action: {ACTION_NAMES[actions[0]]}.  Chance of crashing: {risks}", xticks=[], yticks=[])

    keyed = lens.columns < lens.shape[2]
    middle.suptitle("The observation" + (". Each frame's last column shows the key that was held" if keyed else ""))
    panels = middle.subplots(2, HISTORY // 2) if lens.shape[1] < lens.columns else middle.subplots(1, HISTORY)
    for age, (axes, frame) in enumerate(zip(panels.flat, step.observation, strict=True)):
        axes.imshow(frame, cmap="gray_r", vmin=0, vmax=255)
        axes.set(xticks=[], yticks=[], ylabel="now" if age == HISTORY - 1 else f"{HISTORY - 1 - age} back")

    flat = layers[0].shape[2] == 1
    bottom.suptitle(f"Feature maps, one a {'row' if flat else 'tile'}. Red ones stayed empty over {surveyed:,} steps")
    for number, (axes, maps, dead) in enumerate(zip(bottom.subplots(1, len(layers)), layers, empty, strict=True), 1):
        (_draw_rows if flat else _draw_tiles)(axes, maps[0], dead)
        figure.colorbar(axes.images[0], shrink=0.6)
        axes.set_title(f"Convolution {number}: {dead.sum()} of {len(dead)} maps empty", fontsize="medium")
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100, format="png")


def _draw_rows(axes: Axes, maps: np.ndarray, dead: np.ndarray) -> None:
    axes.imshow(maps[:, 0], cmap="Blues", vmin=0, aspect="auto")
    for index in np.flatnonzero(dead):
        axes.axhspan(index - 0.5, index + 0.5, color="C3", alpha=0.25, linewidth=0)
    axes.set(xlabel="position, left to right", ylabel="map", xticks=range(0, maps.shape[2], 2))


def _draw_tiles(axes: Axes, maps: np.ndarray, dead: np.ndarray) -> None:
    count, height, width = maps.shape
    across = math.ceil(math.sqrt(count / 2))
    sheet = np.full((math.ceil(count / across) * (height + 1), across * (width + 1)), np.nan)
    for index, tile in enumerate(maps):
        top, left = index // across * (height + 1), index % across * (width + 1)
        sheet[top : top + height, left : left + width] = tile
        if dead[index]:
            axes.add_patch(Rectangle((left - 0.5, top - 0.5), width, height, color="C3", alpha=0.25, linewidth=0))
    axes.imshow(sheet, cmap="Blues", vmin=0)
    axes.set_axis_off()
