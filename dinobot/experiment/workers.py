"""Spreading jobs over local processes or a Ray cluster. A job whose worker is lost is given out again."""

import logging
import math
import os
import socket
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, redirect_stdout, suppress
from multiprocessing.connection import Connection, wait
from pickle import PicklingError
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import cloudpickle

from dinobot import __version__
from dinobot.runtime.console import Status
from dinobot.runtime.errors import DinobotError, need_extra, plain_errors
from dinobot.runtime.guard import Guard
from dinobot.runtime.interrupts import plain_interrupts
from dinobot.runtime.processes import SPAWN, Child, environment

Job = Callable[[], Any]
TRIES = 3
LOST = f"Its worker was lost {TRIES} times. Check the free memory, and run the command again."


class TookTooLong(DinobotError):
    """A job was killed at its time limit."""


class Workers(NamedTuple):
    """A pool of workers: how many jobs run at once, whether they see our files, and the function that runs jobs."""

    at_once: int
    share_disk: bool
    # Yields each job's index and result as it ends. A job that fails has its DinobotError as its result.
    run: Callable[[Sequence[Job]], Iterator[tuple[int, Any]]]


def run_parts(parts: Sequence[Job], workers: Workers) -> list[Any]:
    """Return the results of the parts of one evaluation, in their order. If one part fails, the whole does."""
    results = dict[int, Any]()
    with Status() as status:
        for index, result in workers.run(parts):
            if isinstance(result, DinobotError):
                raise DinobotError(f"A part of the evaluation failed. {result}")
            results[index] = result
            status.show(lambda: f"{len(results)} of {len(parts)} parts done")
    return [results[index] for index in range(len(parts))]


def _attempt(pickled: bytes, version: str = __version__) -> Any:
    """Run a job in a worker. Return its result, or its DinobotError.

    The job comes from cloudpickle, which can carry a user's own functions. What they print must not land in the JSON.
    """
    try:
        if version != __version__:
            raise DinobotError(f"A worker has dinobot {__version__}. Install {version} on every node.")
        with plain_errors(), plain_interrupts(), redirect_stdout(sys.stderr):
            return cloudpickle.loads(pickled)()
    except DinobotError as error:
        return error


def _pickle(job: Job) -> bytes:
    try:
        return cloudpickle.dumps(job)
    except (TypeError, RuntimeError, PicklingError) as error:
        raise DinobotError(
            f"Your code cannot be sent to a worker process ({error}). Make such objects inside your functions."
        ) from None


def _serve(pipe: Connection) -> None:
    """Run the jobs that come through the pipe, until it is closed."""
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_attempt(pipe.recv()))


@contextmanager
def local_workers(count: int, isolated: bool = False, limit_s: float = math.inf) -> Iterator[Workers]:
    """Yield a pool of so many processes. They start when they are needed, and end with the block.

    If the jobs are `isolated`, each has a new process. One that takes longer than `limit_s` is killed.
    """
    children = dict[Any, Child]()

    def start() -> Any:
        ours, theirs = SPAWN.Pipe()
        children[ours] = Child(_serve, theirs)
        theirs.close()
        return ours

    def kill(pipe: Any) -> None:
        (process := children.pop(pipe).process).kill()
        process.join()
        pipe.close()

    def run(jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        due, idle = deque((index, 1) for index in range(len(jobs))), list[Any]()
        busy = dict[Any, tuple[int, int, float]]()  # each job's index, tries and deadline, the oldest first
        while due or busy:
            while due and len(busy) < count:
                pickled, pipe = _pickle(jobs[due[0][0]]), idle.pop() if idle else start()
                busy[pipe] = *due.popleft(), time.monotonic() + limit_s
                with suppress(OSError):  # a worker that is gone shows below
                    pipe.send(pickled)
            oldest = next(iter(busy))
            ready: list[Any] = wait(busy, min(max(busy[oldest][2] - time.monotonic(), 0), 3600))
            if not ready:
                if time.monotonic() >= busy[oldest][2]:
                    kill(oldest)
                    yield busy.pop(oldest)[0], TookTooLong(f"It took over {limit_s / 60:g} minutes.")
                continue
            index, tries, _ = busy.pop(ready[0])
            try:
                result = ready[0].recv()
                (kill if isolated else idle.append)(ready[0])
            except EOFError, OSError:
                if tries < TRIES:
                    due.appendleft((index, tries + 1))
                    continue
                result = DinobotError(LOST)
            yield index, result

    try:
        yield Workers(count, True, run)
    finally:
        for pipe, child in children.items():
            child.stop()  # a busy one saves its run
            pipe.close()  # and an idle one stops waiting
        for child in children.values():
            child.process.join()


@contextmanager
def ray_workers(address: str, count: int | None = None) -> Iterator[Workers]:
    """Yield a pool on Ray. `local` starts one of our own, with `count` cores; else give a cluster's HOST:PORT."""
    need_extra("ray", "--ray")
    if is_local := address.strip().lower() == "local":
        address = "local"
    else:
        _check_reachable(address)
    # Ray prints news of a lost node, up to its shutdown and from compiled code too. It must not land in the JSON.
    ours = os.dup(1)
    os.dup2(2, 1)
    try:
        with (
            redirect_stdout(sys.stderr),
            environment({"RAY_USAGE_STATS_ENABLED": "0"}),
            _own_ray(count) if is_local else nullcontext(dict[str, Any]()) as options,
            _connected(address, options) as workers,
        ):
            yield workers
    finally:
        os.dup2(ours, 1)
        os.close(ours)


@contextmanager
def _own_ray(count: int | None) -> Iterator[dict[str, Any]]:
    """Yield the options for a Ray of our own. Its processes and files go when we do, even if we are killed."""
    # Ray keeps sockets in this folder, and the usual temporary folder of macOS makes their paths too long.
    with closing(Guard("/tmp" if sys.platform == "darwin" else None)) as guard:
        folder = str(guard.folder)
        variables = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
            "TMPDIR": folder,  # the guard knows Ray's processes by this
            "SPT_NOENV": "1",  # or they would overwrite their environment when they rename themselves
        }
        with environment(variables):
            yield {"num_cpus": count, "include_dashboard": False, "object_store_memory": 2**29, "_temp_dir": folder}


@contextmanager
def _connected(address: str, options: dict[str, Any]) -> Iterator[Workers]:
    """Connect to Ray, and yield the pool."""
    import ray

    def run(jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        remote = ray.remote(num_cpus=1, max_retries=TRIES - 1)(_attempt)
        waiting = {remote.remote(_pickle(job), __version__): index for index, job in enumerate(jobs)}
        while waiting:
            (done,), _ = ray.wait(list(waiting))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1][:200]
                result = DinobotError(f"Ray gave it up ({cause}). Check that every node is up and has dinobot.")
            yield waiting.pop(done), result

    try:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (ConnectionError, RuntimeError, ValueError) as error:
            cause = str(error).strip().splitlines()[0][:200]
            raise DinobotError(f"Cannot use Ray at {address} ({cause}). Check it with `ray status`.") from None
        yield Workers(max(round(ray.cluster_resources().get("CPU", 1)), 1), False, run)
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Refuse an address where nothing answers. Ray itself would go on trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        socket.create_connection((parts.hostname or "", parts.port or 0), timeout=5).close()
    except OSError, ValueError:
        raise DinobotError(f"No Ray answers at {address}. Give its head's HOST:PORT, or --ray local.") from None
