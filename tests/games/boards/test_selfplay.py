from dataclasses import replace

import numpy as np
import pytest
import torch

from dinobot.experiment.plan import Plan
from dinobot.games.boards import board
from dinobot.games.boards.encodings import PLANES
from dinobot.games.boards.env import BoardGames
from dinobot.games.boards.game import CONNECT4, OTHELLO
from dinobot.games.boards.match import match
from dinobot.games.boards.opponents import random_player, win_or_block
from dinobot.games.boards.player import SearchPlayer
from dinobot.games.boards.settings import CLASSIC
from dinobot.rl.replay import Batch, augmented
from tests.games.boards.references import both_boards, positions_of

SMALL = {"games": 16, "batch": 16, "warmup": 16, "width": 8}


def trained(game, preset, rounds, threads=1, **changes):
    trainer, _ = game.make_trainer(Plan(game, game.preset(preset).changed(changes), threads=threads))
    trainer.start()
    for number in range(rounds):
        trainer.advance(number / rounds)
    trainer.close()
    return trainer


def check(trainer, model):
    score = next(trainer.random_scores(model))
    trainer.after_check(model, score)
    return score


def one_step(of, moves, move, reward, opponent=None):
    env = BoardGames(of, replace(CLASSIC, games=1, reward=reward), opponent)
    env.reset(seed=0)
    env.positions[:] = positions_of(of, moves)
    _, rewards, ended, _, info = env.step(np.array([of.moves.index(move)]))
    return rewards[0], ended[0], info["sign"][0]


def leftmost(positions):
    return board.CONNECT4.legal(positions).argmax(1)


def test_a_step_rewards_its_mover_and_says_who_is_next():
    assert one_step(board.CONNECT4, "121212", "1", "result")[:2] == (1, True)
    assert one_step(board.CONNECT4, "121212", "3", "result") == (0, False, -1)
    assert one_step(board.CONNECT4, "12121", "3", "result", leftmost)[:2] == (-1, True)
    assert one_step(board.CONNECT4, "12121", "1", "result", leftmost) == (0, False, 1)
    assert one_step(board.OTHELLO, "d3c3b3b2f5a3a1", "c1", "result") == (0, False, 1)  # black must pass


def test_the_flip_reward_is_its_flips_less_those_of_the_reply():
    def replying(move):
        return lambda positions: np.full(len(positions), board.OTHELLO.moves.index(move))

    assert one_step(board.OTHELLO, "start", "f5", "flips", replying("d6"))[0] == 1 - 1
    assert one_step(board.OTHELLO, "f5d6", "c3", "flips")[0] == 1
    assert one_step(board.OTHELLO, "f5d6", "c3", "flips", replying("g5"))[0] == 1 - 2


@both_boards
def test_against_a_hidden_opponent_it_plays_both_colours_and_games_restart(board):
    rng = np.random.default_rng(0)
    env, player, ends = (
        BoardGames(board, replace(CLASSIC, games=64, opening=8), random_player(rng)),
        random_player(rng),
        0,
    )
    env.reset(seed=0)
    assert 16 < env.positions["side"].sum() < 48
    for _ in range(70):
        going, actions = env.positions["legal"] != 0, np.zeros(64, int)
        actions[going] = player(env.positions[going])
        _, rewards, ended, _, info = env.step(actions)
        assert (rewards == np.sign(info["score"])).all()
        assert (ended == ~info["action_mask"].any(1)).all()
        assert (info["sign"][going & ~ended] == 1).all()
        ends += ended.sum()
    assert ends >= 2 * 64


@both_boards
def test_a_turned_transition_keeps_its_move_and_its_values_on_their_cells(board):
    rng = np.random.default_rng(0)
    positions = board.openings(np.full(64, 21), rng)
    actions, observations = random_player(rng)(positions), PLANES.observe(board, positions)
    searched = np.where(board.legal(positions), rng.random((64, len(board.moves))), np.nan)
    batch = Batch(np.arange(64), None, observations, actions, None, None, None, None, searched)
    after = augmented(board.symmetries, batch, rng)
    assert (after.observations != observations).any()
    assert (after.searched[np.arange(64), after.actions] == searched[np.arange(64), actions]).all()
    assert (np.isfinite(after.searched) == after.observations[:, 0, 2].reshape(64, -1, len(board.moves)).any(1)).all()


@pytest.mark.parametrize(("game", "convolutions", "dense"), [(CONNECT4, 2, 3), (OTHELLO, 3, 5)])
def test_the_classic_networks_have_the_layers_of_the_recipe(game, convolutions, dense):
    network = Plan(game, game.preset("classic")).first_model().network
    kinds = [type(module) for module in network.modules()]
    assert (kinds.count(torch.nn.Conv2d), kinds.count(torch.nn.Linear)) == (convolutions, dense)
    assert network.dueling == (game is OTHELLO)


def test_there_is_no_target_network_under_a_search():
    state = trained(CONNECT4, "default", 0, **SMALL).get_state()
    assert {name.partition("/")[0] for name in state} & {"online", "target", "average"} == {"online", "average"}


def test_the_search_begins_after_so_many_steps_and_only_then_gives_targets_and_twice_the_updates():
    trainer, _ = CONNECT4.make_trainer(
        Plan(CONNECT4, CONNECT4.preset("default").changed(SMALL | {"search_after": 320}))
    )
    update, batches = trainer.learner.update, []
    trainer.learner.update = lambda batch, rate: batches.append((trainer.steps, batch)) or update(batch, rate)
    trainer.start()
    for _ in range(24):
        trainer.advance(0)
    trainer.close()
    seen = [(steps, batch.searched is not None) for steps, batch in batches if 288 <= steps <= 336]
    assert seen == [(288, False), (304, False), (320, True), (320, True), (336, True), (336, True)]
    assert all(batch.next_searched is not None for _, batch in batches)


def test_a_changed_search_or_a_trained_model_does_not_wait():
    usual = CONNECT4.preset("default")
    changes = [{"batch": 8}, {"Search": 4}, {"ranking": 1}, {"search": 4, "search_after": 7}]
    assert [usual.changed(each).search_after for each in changes] == [3_000_000, 0, 0, 7]
    trainers = [CONNECT4.make_trainer(Plan(CONNECT4, usual, start=start))[0] for start in (None, CONNECT4.load_model())]
    assert [trainer.updates_per_round for trainer in trainers] == [1, 2]


@pytest.mark.parametrize(("search_after", "looks"), [(0, range(5, 9)), (10**6, [1])])
def test_until_the_search_begins_a_move_takes_one_look(monkeypatch, search_after, looks):
    shown, values = [], SearchPlayer.network_values
    monkeypatch.setattr(SearchPlayer, "network_values", lambda *both: shown.append(len(both[1])) or values(*both))
    trained(CONNECT4, "default", 2, **SMALL, opening=0, search=8, search_after=search_after)
    assert sum(shown) // (4 * 16) in looks


def test_the_classic_target_network_is_copied_at_intervals():
    for rounds, same in ((6, True), (7, False)):
        learner = trained(CONNECT4, "classic", rounds, **SMALL, target_every=5).learner
        assert learner.updates == rounds - 1
        assert torch.equal(learner.target.network.head.weight, learner.online.network.head.weight) == same


@pytest.mark.parametrize("opponent", ["self", "champion", "pool", "random"])
def test_a_seed_gives_the_same_model_with_one_thread_or_two(opponent):
    changes = SMALL | {"opponent": opponent, "search_after": 300}
    one, two = (trained(OTHELLO, "default", 25, threads, **changes) for threads in (1, 2))
    assert one.learner.updates > 0
    assert one.model().to_bytes() == two.model().to_bytes()


def test_the_champion_is_the_best_checked_model_and_survives_a_restart():
    trainer, fresh = (trained(CONNECT4, "default", 0, games=16, opponent="champion") for _ in range(2))
    weak, strong = trainer.model(), replace(CONNECT4.load_model(), margin=0, origin={})
    scores = [check(trainer, model).value for model in (weak, strong, weak)]
    assert scores[1] > max(scores[0], scores[2])
    fresh.set_state(trainer.get_state())
    check(fresh, weak)
    assert [model.to_bytes() for model in fresh.past] == [strong.to_bytes()]


def test_the_pool_holds_the_last_eight_checked():
    trainer, fresh = (trained(CONNECT4, "classic", 0, **SMALL, opponent="pool") for _ in range(2))
    for number in range(10):
        trainer.model().network.head.bias.data[0] = number
        check(trainer, trainer.model())
    fresh.set_state(trainer.get_state())
    assert [model.network.head.bias[0] for model in fresh.past] == [2, 3, 4, 5, 6, 7, 8, 9]


@pytest.mark.lengthy
def test_a_short_self_play_holds_its_own_against_win_or_block():
    model = trained(CONNECT4, "default", 250, threads=2, width=16, games=256, batch=256).model()
    assert (
        match(SearchPlayer(model), win_or_block(np.random.default_rng(0)), board.CONNECT4.start(200)).wins > 40
    )  # random: 8


@pytest.mark.parametrize("regret", [True, False])
def test_only_with_regret_do_later_moves_change_the_rewards_of_a_batch(regret):
    trainer, rng = trained(CONNECT4, "default", 30, **SMALL, regret=regret), np.random.default_rng(0)
    batch = trainer.replay.sample(200, rng)
    regrets = trainer.replay.later_regrets(batch.slots)
    assert regrets.any()
    assert trainer._prepare_batch(batch, rng).rewards == pytest.approx(batch.rewards + regret * regrets)


@pytest.mark.parametrize(("network", "is_mirrored"), [("default", False), ("threat-tuples", False), ("tuples", True)])
def test_only_a_network_that_can_tell_a_mirror_image_apart_is_shown_one(network, is_mirrored):
    trainer, rng = trained(CONNECT4, "default", 30, **SMALL, network=network), np.random.default_rng(0)
    batch = trainer.replay.sample(200, rng)
    assert (trainer._prepare_batch(batch, rng).observations != batch.observations).any() == is_mirrored


@pytest.mark.parametrize("play_with", ["online", "average"])
def test_the_actor_plays_with_the_weights_that_are_named(play_with):
    trainer = trained(CONNECT4, "default", 40, **SMALL, play_with=play_with)
    for role, weights in trainer.learner.weights.items():
        is_same = all(map(torch.equal, trainer._snapshot.network.floats(), weights, strict=True))
        assert is_same == (role == play_with)


def test_ranking_tells_two_nearly_certain_losses_apart():
    searched = torch.tensor([[-0.99, -0.97, np.nan]])
    right = ((searched.nan_to_num(0.9) + 1) / 2).logit()
    learner = trained(CONNECT4, "default", 0, **SMALL).learner
    assert learner._ranking_loss(right + 3, searched) == pytest.approx(0, abs=1e-5)
    assert learner._ranking_loss(right[:, [1, 0, 2]], searched) > 1


def test_in_a_lopsided_game_one_side_makes_detours_and_it_is_cut_off_at_40_discs():
    trainer = trained(OTHELLO, "default", 80, **SMALL | {"warmup": 10_000}, lopsided=0.5, opening=0, explore_most=0.02)
    slots = trainer.replay.slots[: 80 * 16].reshape(80, 16)
    explored = slots["explored"][1:31, 0:8:2]
    assert explored[1::2].mean() > 0.4 > 0.1 > explored[::2].mean()
    assert slots["explored"][:, 8:].mean() < 0.1
    assert np.median(slots["last"].argmax(0).reshape(2, 8), axis=1).tolist() == [36, 60]
    assert np.median(np.abs(slots["discount"][35, :8])) == 1  # being cut off is no true end


def test_without_greed_a_lopsided_game_has_no_more_detours_than_another():
    trainer = trained(OTHELLO, "default", 30, **SMALL | {"warmup": 10_000}, lopsided=1, greed=0)
    assert trainer.replay.slots["explored"][: 30 * 16].mean() < 0.1


@pytest.mark.parametrize("resign", [0.9, 1])
def test_four_games_in_five_are_cut_off_one_step_after_they_are_decided(resign):
    settings = CONNECT4.preset("default").changed({"games": 20, "resign": resign})
    trainer, _ = CONNECT4.make_trainer(Plan(CONNECT4, settings, start=CONNECT4.load_model()))
    trainer.start()
    for _ in range(80):  # too few for an update
        trainer.advance(0)
    trainer.close()
    slots = trainer.replay.slots[: 80 * 20].reshape(80, 20)
    values = np.fmax.reduce(trainer.replay.searched[: 80 * 20], axis=1).reshape(80, 20)
    goes_on = ~slots["last"] & (slots["discount"] != 0)
    is_cut_off = goes_on[:-1] & slots["last"][1:]
    assert (is_cut_off == (goes_on & (np.abs(values) > resign) & (np.arange(20) % 5 > 0))[:-1]).all()
    assert (is_cut_off.sum() > 20) == (resign < 1)
