import dataclasses
import json
import re
import runpy
from pathlib import Path

import pytest

import dinobot
from dinobot.games.dino.presets import DinoSettings

CHECKOUT = Path(__file__).parent.parent
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in (CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md")))
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE), 1
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_in_the_docs_runs(cli, capsys, code):
    if "game.dino" in code:
        cli("play", "--sim", "--minutes", 0.1, "--record", "game.dino")
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.slow
def test_the_stable_baselines_example_learns_to_play():
    agent = runpy.run_path(str(CHECKOUT / "examples" / "stable_baselines.py"))["train"](500_000)
    result = dinobot.evaluate(lambda frames: agent.predict(frames, deterministic=True)[0], points=20_000, batched=True)
    assert result["points_per_crash_low"] > 200  # random keys make about 45


def test_the_stable_baselines_example_trains_a_policy_whose_keys_are_played():
    agent = runpy.run_path(str(CHECKOUT / "examples" / "stable_baselines.py"))["train"](11_000)
    assert agent._n_updates > 0

    def policy(frames):
        chosen.append(int(agent.predict(frames)[0]))
        return chosen[-1]

    chosen = []
    result = dinobot.play(policy, sim=True, max_score=60, seed=0)
    assert len(chosen) == result["steps"]
    keys = iter(chosen)
    assert dinobot.play(lambda _: next(keys), sim=True, max_score=60, seed=0) == result


@pytest.mark.parametrize(
    ("function", "arguments", "options"),
    [
        ("evaluate", ["dino"], {"points": 10_000, "hz": 30}),
        ("evaluate", ["othello"], {"games": 6}),
        ("evaluate", ["treacherous-turn"], {}),
        ("play", ["dino"], {"sim": True, "seed": 1, "games": 2, "max_score": 60}),
        ("play", ["treacherous-turn"], {"seed": 1}),
        ("analyse", ["connect4", "moves"], {"search": 20}),
        ("maps", ["othello"], {"out": "maps.png", "force": True, "steps": 50}),
        ("replay", [CHECKOUT / "tests/formats/1/recording"], {"html": "page.html", "force": True}),
        ("train", ["treacherous-turn"], {"episodes": 5, "out": "run"}),
        ("sweep", ["treacherous-turn"], {"episodes": 5, "seeds": 1, "out": "run"}),
    ],
    ids=str,
)
def test_a_function_gives_what_its_command_prints_and_prints_nothing(cli, capsys, function, arguments, options):
    Path("moves").write_text("4453", "utf-8")
    result = getattr(dinobot, function)(*arguments, **options)
    assert capsys.readouterr() == ("", "")
    flags = [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]
    words = function.replace("evaluate", "eval"), *arguments, *flags
    assert json.loads(json.dumps(result)) | {"seconds": 0} == json.loads(cli(*words, "--json")[1]) | {"seconds": 0}
    assert cli(*words)[1] == f"{result}\n"
    assert all(getattr(result, key) == value for key, value in result.items())


def test_python_can_record_and_start_from_a_model(shipped):
    played = dinobot.play(shipped, sim=True, max_score=30, record="game.dino")
    assert dinobot.read_recording("game.dino").games == played.games
    run = dinobot.train("treacherous-turn", model=dinobot.load_model("treacherous-turn"), episodes=1)
    assert dinobot.evaluate("treacherous-turn", model=run.model).kills == {"without_bow": False, "with_bow": True}


def test_a_function_is_judged_like_the_model_that_it_wraps(shipped):
    wrapped = dinobot.play(lambda frames: shipped.act(frames[None])[0], sim=True, max_score=200, seed=1)
    assert wrapped == dinobot.play(shipped, sim=True, max_score=200, seed=1)
    idle = dinobot.evaluate(lambda frames: 0, points=500)
    assert idle["crashes"] == idle["games"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: dinobot.evaluate(lambda frames: 3), "0 nothing, 1 jump or 2 duck"),
        (lambda: dinobot.evaluate(lambda frames: (1, None)), "one action for each"),
        (lambda: dinobot.play(lambda frames: 0.5, sim=True), "one action for each"),
        (lambda: dinobot.evaluate("runs/mine"), "load_model"),
        (lambda: dinobot.evaluate(lambda frames: 0, points=0), "points cannot be 0"),
        (lambda: dinobot.play(dinobot.load_model("othello"), sim=True), "sim is for dino, not othello"),
        (lambda: dinobot.train(minuets=1), "minuets is no option of train"),
        (lambda: dinobot.train(model=dinobot.load_model("othello")), "does not play dino"),
        (lambda: dinobot.train(settings={"gamma": 0.9}), "Here it is called discount"),
        (lambda: dinobot.train(settings={"τ": 0.9}), "Here it is called target_rate"),
        (lambda: dinobot.sweep(settings={"buffer_size": [1, 2]}), "Here it is called buffer"),
        (lambda: dinobot.train(minutes=-1), "positive number"),
        (lambda: dinobot.train(settings={"bacth": 3}), "Did you mean batch"),
        (lambda: dinobot.board_env("chess"), "connect4 or othello"),
        (lambda: dinobot.load_model(Path("runs/mine")), "path="),
        (lambda: dinobot.train(3), "no game 3"),
        (lambda: dinobot.train(seed=10**30), "seed cannot be"),
        (lambda: dinobot.train(settings=["batch"]), "dictionary"),
        (lambda: dinobot.train(settings={"batch": 8, "Batch": 16}), "given twice"),
        (lambda: dinobot.train("othello", settings={"double": True}), "no effect with a search"),
        (lambda: dinobot.evaluate(dinobot.load_model(), games=10), "games is for connect4 and othello and gym:ID, not"),
        (lambda: dinobot.evaluate(dinobot.load_model("othello"), points=10), "points is for dino, not othello"),
        (lambda: dinobot.evaluate(dinobot.load_model("othello"), against=dinobot.load_model()), "cannot play othello"),
        (lambda: dinobot.play(dinobot.load_model(), seed=1), "seed has no effect in Chrome"),
    ],
)
def test_misuse_names_the_remedy(call, words):
    with pytest.raises(dinobot.DinobotError, match=words):
        call()
    assert not list(Path().iterdir())


def test_a_loaded_model_can_be_the_opponent_and_no_seed_means_a_random_one():
    model = dinobot.load_model("connect4")
    assert dinobot.evaluate(model, against=model, games=20, seed=None)["score"] == 0.5
    runs = [dinobot.train("treacherous-turn", steps=200, seed=None) for _ in range(2)]
    assert len({dinobot.load_model("treacherous-turn", run["model"]).origin["settings"]["seed"] for run in runs}) == 2


def test_the_manuals_table_has_each_settings_meaning_symbol_and_other_name():
    section = (CHECKOUT / "docs/training.md").read_text("utf-8").split("\n## Settings")[1].split("\n## ")[0]
    rows = {row.split("`")[1]: row for row in section.splitlines() if row[:3] == "| `"}
    for entry in dataclasses.fields(DinoSettings)[1:]:
        assert all(entry.metadata[key] in rows[entry.name] for key in ("help", "symbol", "sb3")), entry.name
