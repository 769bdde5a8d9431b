import ipaddress
import json
import secrets
from pathlib import Path

import psutil
import pytest

from dinobot.games.boards.game import CONNECT4
from dinobot.rl.model import weights_of
from tests.processes import alive, ask_each, descendants, read_until, running, started, wait_for, words_of

pytestmark = [pytest.mark.lengthy, pytest.mark.linux]
SMALL = ("--set", "games=64", "--set", "batch=64", "--set", "warmup=64", "--set", "width=8", "--steps", 4000)


def weights(run):
    return {
        name: array.tobytes() for name, array in weights_of(CONNECT4.load_model(Path(run["model"])).network).items()
    }


@pytest.fixture(autouse=True)
def own_ray(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one into the home folder
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or its workers starve on a busy machine


@pytest.fixture
def two_nodes(monkeypatch):
    """A head and a second node, with one core each, on loopback."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 2**27, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        yield cluster, cluster.add_node(**node)
    finally:
        cluster.shutdown()


def test_a_sweep_on_two_nodes_outlives_one_and_gives_the_local_results(cli, two_nodes):
    cluster, second = two_nodes
    sweep = ("sweep", "connect4", "--seeds", 6, *SMALL, "--json")
    local = json.loads(cli(*sweep, "--out", "local")[1])["runs"]
    with started(*sweep, "--out", "spread", "--ray", cluster.address) as process:
        wait_for(lambda: running("_attempt", second.all_processes["raylet"][0].process), 60)
        cluster.remove_node(second, allow_graceful=False)
        spread = json.loads(process.communicate(timeout=120)[0])["runs"]
    assert [(run["score"], weights(run)) for run in spread] == [(run["score"], weights(run)) for run in local]
    with started("eval", "--points", 20_000, "--ray", cluster.address, "--json") as process:
        assert json.loads(process.communicate(timeout=120)[0])["points"] >= 20_000


def test_a_ray_of_our_own_listens_on_loopback_only_and_ends_with_the_command():
    with started("eval", "connect4", "--games", 51, "--search", 50, "--ray", "local", "--json") as process:
        read_until(process, "Using the shipped model")
        family, listening = [psutil.Process(process.pid)], set()
        family += family[0].children(recursive=True)
        for connections in ask_each(alive(family), psutil.Process.net_connections).values():
            listening |= {each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN}
        result = json.loads(process.communicate(timeout=120)[0])
    assert listening
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in listening), listening
    assert result["wins"] + result["draws"] + result["losses"] == 51
    wait_for(lambda: not alive(family))


def test_a_kill_leaves_none_of_our_rays_processes_or_folders():
    with started("sweep", "connect4", "--minutes", 1, "--ray", "local") as process:
        wait_for(lambda: running("_attempt", process), 60)
        family = descendants(process)
        (folder,) = {Path(word.partition("=")[2]) for word in words_of(family) if word.startswith("--temp_dir=")}
        wait_for(lambda: list(folder.glob("*/settings.json")), 60)  # a run's scratch folder
    wait_for(lambda: not alive(family) and not folder.exists(), 10)


def test_a_users_parts_reach_rays_workers_without_their_file(cli):
    Path("mine").mkdir()
    Path("mine/layers.py").write_text("from torch import nn\nclass One(nn.Linear): pass", "utf-8")
    Path("mine/net.py").write_text("import layers\ndef one(shape, actions): return layers.One(17, actions)", "utf-8")
    given = "--code", "mine/net.py", "--ray", "local", "--json"
    swept = json.loads(
        cli("sweep", "--set=network=one", "--set=observation=state", "--steps", 9000, "--seeds", 1, *given)[1]
    )
    assert json.loads(cli("eval", "--model", swept["runs"][0]["model"], "--points", 100, *given)[1])["points"] >= 100
