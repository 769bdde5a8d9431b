"""dinobot in a real Jupyter kernel, and the callback of `train`."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import dinobot

NOTEBOOK = Path(__file__).parent.parent / "examples" / "first_bot.ipynb"


def shown(cell):
    """All that a cell has shown, in every form."""
    return str([output.get("data") or output.get("text") for output in cell.outputs])


@pytest.mark.browser
def test_the_shipped_notebook_runs_with_small_budgets():
    notebook = nbformat.read(NOTEBOOK, 4)
    budgets = notebook.cells[1]
    for name, value in {"MINUTES": 0.05, "POINTS": 500, "CHROME_SCORE": 20}.items():
        budgets.source, count = re.subn(rf"{name} = \S+", f"{name} = {value}", budgets.source)
        assert count == 1
    NotebookClient(notebook, timeout=300).execute()
    outputs = [shown(cell) for cell in notebook.cells if cell.cell_type == "code"]
    assert sum("<video" in each for each in outputs) == 2
    assert sum("data:image/png" in each for each in outputs) == 3  # two curves and the ranking
    assert "Game 1: 20, no crash" in outputs[-2]


@pytest.mark.lengthy
@pytest.mark.linux
def test_a_kernel_sees_progress_and_an_interrupt_keeps_the_run():
    cell = """
import os, signal, dinobot
def interrupt(check):
    if check.steps > 50_000 and "budget" not in check:
        os.kill(os.getpid(), signal.SIGINT)
run = dinobot.train("treacherous-turn", minutes=5, out="run", callback=interrupt)
run"""
    updates = []

    class Client(NotebookClient):
        def process_message(self, message, *rest):
            updates.append(str(message["content"]) * (message["msg_type"] == "update_display_data"))
            return super().process_message(message, *rest)

    (done,) = Client(new_notebook(cells=[new_code_cell(cell)]), timeout=120).execute().cells
    assert any("steps" in update and "left" in update for update in updates)
    assert "stopped early" in shown(done)
    assert dinobot.load_model("treacherous-turn", "run").origin["steps"] > 50_000


def test_a_callback_hears_of_every_check_and_can_stop_the_run():
    heard = []

    def callback(check):
        heard.append(check.steps)
        assert check.model.task.game == "treacherous-turn"
        return False if check.steps >= 4000 else None

    run = dinobot.train("treacherous-turn", minutes=5, callback=callback)
    assert heard == [check["steps"] for check in run.history]
    assert 4000 <= run.steps == heard[-1] < 10_000
    assert f"Its score: {run.score} hearts in a greedy episode." in str(run)
