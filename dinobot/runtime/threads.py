"""Limiting torch's threads for one piece of work."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Give torch so many threads inside the block, and its former number afterwards.

    Our batches are small, so torch's default of a thread a core is slower than one thread, above all on a busy machine.
    """
    import torch

    former = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(former)
