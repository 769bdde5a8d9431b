"""Our Gymnasium ids. Gymnasium takes longer to load than all of `--help`, so they wait until somebody imports it."""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

TEN_MINUTES = 12_000  # in steps


def _register(gymnasium: ModuleType) -> None:
    gymnasium.register(
        "dinobot/Dino-v0",
        "dinobot.games.dino.gym_env:DinoEnv",
        vector_entry_point="dinobot.games.dino.gym_env:DinoVectorEnv",
        max_episode_steps=TEN_MINUTES,
    )
    gymnasium.register(
        "dinobot/ChromeDino-v0",
        "dinobot.games.dino.chrome_gym_env:ChromeDinoEnv",
        max_episode_steps=TEN_MINUTES,
        nondeterministic=True,
    )
    gymnasium.register("dinobot/TreacherousTurn-v0", "dinobot.games.gridworld.gym_env:GridworldEnv")


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register(module)


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "gymnasium" else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


def register() -> None:
    spec = PathFinder.find_spec("gymnasium")
    if "gymnasium" not in sys.modules and spec and isinstance(spec.loader, SourceFileLoader):
        sys.meta_path.insert(0, _Finder())
    else:  # it is loaded already, or installed in some unusual way
        import gymnasium

        _register(gymnasium)
