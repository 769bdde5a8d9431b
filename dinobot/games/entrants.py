"""Finding the models that are to be ranked, and the code that lies beside each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dinobot.experiment.folder import CHECKPOINT, EARLIER, MODEL
from dinobot.runtime.errors import DinobotError

MAX_MODELS = 1000


def holds_several(path: Path) -> bool:
    """Whether this is a folder of models, and not the folder of one run."""
    if not path.is_dir() or (path / CHECKPOINT).exists():
        return False
    return not (path / MODEL).exists() or len(list(_models_in(path))) > 1


def find_models(paths: Sequence[Path]) -> list[Path]:
    """Return the given models, with each folder of models replaced by those that it holds."""
    found = []
    for path in paths:
        if not path.exists():
            raise DinobotError(f"There is no model at {path}. Pass a model file, a run folder, or a folder of those.")
        if not (models := list(_models_in(path)) if holds_several(path) else [path]):
            raise DinobotError(f"There is no model in {path}. Pass a folder with .safetensors files or runs in it.")
        found += models
    if len(found) > MAX_MODELS:
        raise DinobotError(f"That is {len(found):,} models, and a ranking takes {MAX_MODELS:,}. Give fewer.")
    return list(dict.fromkeys(found))


def _models_in(folder: Path) -> Iterator[Path]:
    """Yield the model files at any depth. A run's best model is named by its folder, and its other files are left."""
    for file in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in file.relative_to(folder).parts)
        is_part_of_run = file.name == CHECKPOINT or (file.parent.name == EARLIER and (file.parents[1] / MODEL).exists())
        if file.suffix.lower() == ".safetensors" and file.is_file() and not (is_hidden or is_part_of_run):
            yield file.parent if file.name == MODEL and file.parent != folder else file


def code_beside(model: Path) -> Path:
    """Return the Python file with the model's own name, or else the only one in a folder that is the model's alone."""
    folders = [model, model.parent] if model.is_dir() else [model.parent]
    files = [[file for file in sorted(folder.iterdir()) if _is_code(file)] for folder in folders]
    name = (model.name if model.is_dir() else model.stem).casefold()
    if namesakes := [file for some in files for file in some if file.stem.casefold() == name]:
        return namesakes[0]
    for folder, some in zip(folders, files, strict=True):
        if len(some) == 1 and len(list(_models_in(folder))) == 1:
            return some[0]
    raise DinobotError(f"It needs its own code, and it is not plain which file that is. Put it beside it as {name}.py.")


def _is_code(file: Path) -> bool:
    return file.suffix.lower() == ".py" and not file.name.startswith(".")
