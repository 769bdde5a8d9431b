"""Writing a model as ONNX, and checking the file against onnxruntime."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from dinobot.rl.model import Model
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import write_whole
from dinobot.runtime.results import Result

INPUT, OUTPUTS = "observations", ["q_values", "actions"]
CHECKED_BATCHES = (1, 2, 17, 100)
TOLERANCE = 1e-4  # as a share of the largest value


class ExportResult(Result):
    """The file that was written, its input, and how far onnxruntime's Q-values were from the model's own."""

    out: str
    shape: list[int]  # of one observation
    dtype: str
    largest_difference: float

    def lines(self) -> Iterator[str]:
        sizes = " x ".join(map(str, ["batch", *self.shape]))
        yield f"Wrote {self.out}. It takes {self.dtype} of shape {sizes}, and gives {' and '.join(OUTPUTS)}."
        yield f"In onnxruntime its Q-values are within {self.largest_difference:.1g} of the model's."


class Deciding(nn.Module):
    """`Model.decide` as one module: from a batch of observations to their Q-values and greedy actions."""

    margins: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, self.network = model, model.network
        self.register_buffer("margins", torch.tensor([model.margin] + [0.0] * (model.task.actions - 1)))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network(observations)
        return self.model.to_values(outputs), (outputs + self.margins).argmax(1) + self.model.task.first_action


def export_onnx(model: Model, observations: np.ndarray, out: Path) -> ExportResult:
    """Write the file, but only if it decides as the model does for these observations, in batches of several sizes."""
    model = model.copy()
    model.network.cpu().mixed_precision = False
    content, largest = _to_onnx(model, observations[:3]), 0.0
    for count in CHECKED_BATCHES:
        largest = max(largest, _difference(content, model, observations[-count:]))
    write_whole(out, content)
    return ExportResult(str(out), list(model.task.shape), model.task.dtype, largest)


def _to_onnx(model: Model, example: np.ndarray) -> bytes:
    """Return the content of the ONNX file. It keeps no stack traces, which would give away the user's folders."""
    try:
        with _quiet():
            program = torch.onnx.export(
                Deciding(model).eval(),
                (torch.from_numpy(example),),
                input_names=[INPUT],
                output_names=OUTPUTS,
                dynamic_shapes=({0: "batch"},),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0][:200]
        raise DinobotError(f"torch cannot export this network ({cause}). Build it from plain torch layers.") from error
    assert program
    proto = program.model_proto
    for node in proto.graph.node:
        del node.metadata_props[:]
    return bytes(proto.SerializeToString())


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back the exporter's logs and warnings, which are about its own insides."""
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _difference(content: bytes, model: Model, observations: np.ndarray) -> float:
    """Return the largest difference between onnxruntime's Q-values and the model's, or refuse a wrong export."""
    import onnxruntime

    wrong = "so nothing was written. Use only torch's operations on the batch: no NumPy, len() or Python branches."
    try:
        (options := onnxruntime.SessionOptions()).log_severity_level = 4  # errors are raised too
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        values, actions = session.run(OUTPUTS, {INPUT: observations})
    except Exception as error:  # its errors share no other base class
        raise DinobotError(f"onnxruntime cannot run the export on a batch of {len(observations)}, {wrong}") from error
    wanted_actions, wanted = model.decide(observations)
    allowed = TOLERANCE * max(np.abs(wanted).max(), *np.abs(model.task.value_range or [0]))
    largest = float(np.abs(values - wanted).max()) if values.shape == wanted.shape else np.inf
    # Rounding may tip a tie between two actions, such as mirrored moves. It hardly ever tips a margin.
    chosen, each = actions - model.task.first_action, np.arange(len(observations))
    if not largest <= allowed or (np.abs(wanted[each, chosen] - wanted[each, wanted_actions]) > allowed).sum() > 1:
        raise DinobotError(f"The export differs from the model on a batch of {len(observations)}, {wrong}")
    return largest
