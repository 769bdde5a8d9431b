"""A run's checks as TensorBoard curves."""

from pathlib import Path

from dinobot.experiment.run import History


class Dashboard:
    """Logs a run's checks for TensorBoard. A resumed run adds to its curves."""

    def __init__(self, path: Path, history: History) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self._history, self._shown = history, len(history.checks) if path.exists() else 0
        self._writer = SummaryWriter(str(path), flush_secs=5)

    def update(self) -> None:
        """Log the checks that are new."""
        for check in self._history.checks[self._shown :]:
            for name, value in check.items():
                if isinstance(value, int | float) and name != "steps":
                    self._writer.add_scalar(name, float(value), check["steps"])
        self._shown = len(self._history.checks)

    def close(self) -> None:
        self.update()
        self._writer.close()
