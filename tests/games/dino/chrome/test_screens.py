import threading
import time
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from dinobot.games.dino.chrome import finder
from dinobot.games.dino.chrome.browser import Launch, open_browser
from dinobot.games.dino.chrome.screen import Screen
from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.sim.keys import DUCK, JUMP, NOTHING
from dinobot.recording.file import Recording, Writer
from tests.games.dino.chrome.desktop import SETTINGS, Setting, change_window, game_in, xdotool

pytestmark = pytest.mark.browser


def make_immortal(game):
    game.browser.driver.execute_script("Runner.getInstance().gameOver = () => {}")


def stand(game, steps):
    """The infos of so many steps without a key."""
    return [game.step(NOTHING)[4] for _ in range(steps)]


def mostly_screen(infos):
    return np.mean([info["source"] == "screen" for info in infos]) > 0.7


@pytest.mark.parametrize("name", SETTINGS)
def test_the_shipped_model_clears_the_first_obstacles(shipped, name):
    setting, steps = SETTINGS[name], []
    with game_in(setting) as game:
        for step in play(game, shipped.decide, Limits(games=1, max_score=90)):
            steps.append(step)
            if setting.meddle and len(steps) == 50:
                setting.meddle(game, 1)
        layout = game.page.read().layout
    assert steps[-1].score >= 90
    assert (np.mean([step.from_screen for step in steps[-50:]]) > 0.7) == (setting.capture and not setting.wayland)
    assert layout.mirrored == ("right-to-left" in name)
    assert f"{layout.ratio:.0%}" in name or ("%" not in name and layout.ratio == 1)
    assert (np.median(steps[-1].picture) < 128) == ("dark" in name)


def test_the_screen_and_the_canvas_give_the_same_observation():
    with game_in(Setting()) as game:
        game.reset()
        *_, (on_screen, *_, info) = (game.step(NOTHING) for _ in range(30))
        game.capture.finder.place = None
        on_canvas, *_, other = game.step(NOTHING)
    assert (info["source"], other["source"]) == ("screen", "canvas")
    assert np.abs(on_screen[-1].astype(int) - on_canvas[-1]).max() < 30


def test_the_game_is_found_far_from_where_the_page_says_as_on_a_second_monitor(monkeypatch):
    honest = finder.guesses
    monkeypatch.setattr(finder, "guesses", lambda layout: honest(layout._replace(left=-3000, top=700)))
    with game_in(Setting((3200, 1080), ("--window-position=2100,150",))) as game:
        game.reset()
        make_immortal(game)
        assert mostly_screen(stand(game, 80)[-20:])
        assert game.capture.finder.place.left > 2000


@contextmanager
def other_window(left, top, width, height):
    """A second program, white like the game, with private text in it."""
    arguments = (f"--window-position={left},{top}", f"--window-size={width},{height}")
    with open_browser(Launch(arguments=arguments)) as other:
        other.driver.get("data:text/html,<body style='color:rgb(83,83,83);font-size:30px'>" + "private letter " * 300)
        yield other


def test_a_window_over_the_game_is_never_recorded_and_the_bot_does_not_take_the_focus_back(shipped):
    notes = []
    with game_in(Setting(), notify=notes.append) as game:
        game.reset()
        make_immortal(game)
        assert mostly_screen(stand(game, 30)[-10:])
        ours, place = xdotool("getactivewindow"), game.capture.finder.place
        with other_window(int(place.left) + 200, 0, 500, 700):
            # The new window has the focus, so the game pauses, and stays paused.
            game.page.wait_until(lambda reading: reading.phase == "paused", "pause")
            theirs, game.stop_at_s = xdotool("getactivewindow"), game.clock_s() + 1.5
            _, reward, crashed, cut_off, _ = game.step(NOTHING)
            assert (reward, crashed, cut_off) == (0, False, True)
            assert xdotool("getactivewindow") == theirs != ours

            # The user gives the game the focus, but leaves the other window on top.
            xdotool("windowfocus", "--sync", ours)
            game.stop_at_s, game.reset = np.inf, lambda seed: game.advance()[::4]  # go on with the same game
            steps = list(islice(play(game, shipped.decide, Limits()), 60))
            assert np.count_nonzero(game.capture.grab_unchecked()[:120] < 128) > 3000, "the letter covers the game"
        assert mostly_screen(stand(game, 40)[-10:])

    assert steps[-1].score > steps[0].score
    assert not any(step.from_screen for step in steps)
    with closing(Writer(path := Path("covered.dino"), {}, b"")) as writer:
        writer.add(steps)
    assert max(np.count_nonzero(step.picture[25:85, 150:] < 128) for step in Recording(path)) < 600
    assert [note.split()[1:4] for note in notes] == [
        ["game", "is", "paused."],
        ["screen", "does", "not"],
        ["screen", "shows", "the"],
    ]


@pytest.mark.parametrize(("width", "height", "visible"), [(1100, 800, True), (600, 300, False)])
def test_play_goes_on_at_full_size_after_a_resize(width, height, visible):
    with game_in(Setting()) as game:
        game.reset()
        make_immortal(game)
        stand(game, 20)
        change_window(game, width=width, height=height)
        infos = stand(game, 70)
        reading = game.page.read()
    assert (reading.phase, reading.full_size) == ("running", True)
    assert infos[-1]["score"] > infos[-20]["score"]
    assert mostly_screen(infos[-15:]) == visible


def test_a_game_that_changes_size_all_the_same_is_cut_off_and_the_next_has_its_full_size():
    with game_in(Setting()) as game:
        game.reset()
        stand(game, 20)
        game.browser.driver.execute_script("dispatchEvent(new Event('resize'))")
        assert any(game.step(NOTHING)[3] for _ in range(20))
        game.reset()
        reading = game.page.read()
    assert (reading.phase, reading.full_size) == ("running", True)


@pytest.mark.parametrize("shown", ["wallpaper", "black"])
def test_without_permission_to_capture_the_bot_says_so_and_plays_on(shipped, monkeypatch, shown):
    grab, notes = Screen.grab, []
    texture = np.random.default_rng(0).integers(256 if shown == "wallpaper" else 1, size=(900, 1280, 4), dtype=np.uint8)

    def denied(screen, *arguments):
        shot = grab(screen, *arguments)
        return shot._replace(image=texture[: shot.image.shape[0], : shot.image.shape[1]])

    monkeypatch.setattr(Screen, "grab", denied)
    with game_in(Setting(), notify=notes.append) as game:
        steps = list(play(game, shipped.decide, Limits(games=1, max_score=60)))
    assert steps[-1].score >= 60
    assert not any(step.from_screen for step in steps)
    assert len(notes) == 1
    assert "not permitted" in notes[0]


def test_a_screen_that_is_slow_to_capture_is_given_up(monkeypatch):
    grab, notes = Screen.grab, []
    monkeypatch.setattr(Screen, "grab", lambda *arguments: time.sleep(0.03) or grab(*arguments))
    with game_in(Setting(), notify=notes.append) as game:
        game.reset()
        infos = stand(game, 55)
    assert {info["source"] for info in infos[-10:]} == {"canvas"}
    assert "too slow" in notes[-1]


def test_a_persons_keys_are_read_in_the_page_and_no_other_key_is(shipped):
    def person():
        xdotool("sleep", 0.5, "key", "space", "sleep", 1.8, "type", "secret")
        xdotool("keydown", "Down", "sleep", 0.5, "keyup", "Down", "sleep", 0.3, "key", "Up")

    with game_in(Setting(), human=True) as game:
        game.open()
        threading.Thread(target=person).start()
        steps = list(play(game, shipped.decide, Limits(games=1)))
    actions = [step.action for step in steps[2:]]
    assert steps[-1].crashed, "the model would have cleared the cactus"
    assert 7 <= actions.count(DUCK) <= 14
    assert 1 <= actions.count(JUMP) <= 2
    assert actions.index(DUCK) < actions.index(JUMP)


@pytest.mark.parametrize("rate_hz", [30, 165])
def test_the_shipped_model_clears_the_first_obstacles_in_real_time_at_other_refresh_rates(shipped, rate_hz):
    with game_in(Setting(rate_hz=rate_hz)) as game:
        *_, last = play(game, shipped.decide, Limits(games=1, max_score=90))
    assert game.setup["rate_hz"] == pytest.approx(rate_hz, rel=0.15)
    assert last.score >= 90
