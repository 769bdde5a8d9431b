"""The feature maps of each convolution, drawn beneath the step that caused them."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dinobot.dino.keys import ACTION_NAMES
from dinobot.dino.observation import CELL, COLUMNS, HISTORY, LEFT, ROWS, TOP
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
    observation = step.observation[None]
    layers, (actions, values) = feature_maps(model, observation), model.decide(observation)
    figure = Figure(figsize=(10, 11), layout="constrained")
    top, middle, bottom = figure.subfigures(3, 1, height_ratios=[2.9, 2.4, 5.5], squeeze=False)[:, 0]

    axes = top.subplots()
    assert step.picture is not None
    axes.imshow(step.picture, cmap="gray", vmin=0, vmax=255)
    axes.add_patch(Rectangle((LEFT, TOP), COLUMNS * CELL, ROWS * CELL, fill=False, color="C0", linestyle=":"))
    risks = ", ".join(f"{name} {max(-value, 0):.3%}" for name, value in zip(ACTION_NAMES, values[0], strict=True))
    axes.set(title=f"Action: {ACTION_NAMES[actions[0]]}.  Chance of crashing: {risks}", xticks=[], yticks=[])

    middle.suptitle("The observation. Each frame's last column shows the key that was held")
    for age, (axes, frame) in enumerate(zip(middle.subplots(2, HISTORY // 2).flat, step.observation, strict=True)):
        axes.imshow(frame, cmap="gray_r", vmin=0, vmax=255)
        axes.set(xticks=[], yticks=[], ylabel="now" if age == HISTORY - 1 else f"{HISTORY - 1 - age} back")

    bottom.suptitle(f"Feature maps, one a row. Red ones stayed empty over {surveyed:,} steps")
    for number, (axes, maps, dead) in enumerate(zip(bottom.subplots(1, len(layers)), layers, empty, strict=True), 1):
        rows = maps[0].reshape(len(dead), -1)
        figure.colorbar(axes.imshow(rows, cmap="Blues", vmin=0, aspect="auto"), shrink=0.6)
        for index in np.flatnonzero(dead):
            axes.axhspan(index - 0.5, index + 0.5, color="C3", alpha=0.25, linewidth=0)
        title = f"Convolution {number}: {dead.sum()} of {len(dead)} maps empty"
        axes.set(title=title, xlabel="position, left to right", ylabel="map", xticks=range(0, rows.shape[1], 2))
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=100, format="png")
