"""Numba compilation with a cache that notices every edit, and random numbers for compiled code."""

import hashlib
import inspect
import math
import pickle
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache

Record = Any  # one element of a structured array; compiled code reads its fields as attributes
COMPILED_RNG = np.dtype([("random", "u8")])
# Each record that has random state begins with it, so Numba is right to reuse the code compiled for another one.
warnings.filterwarnings("ignore", r".*considered a subtype of Record\(random\[", numba.NumbaExperimentalFeatureWarning)


@cache
def cache_folder(package: Path) -> Path:
    """Return the folder for a package's compiled code.

    Numba checks only the file that defines a function, and misses edits to what it calls. So the folder is named after
    all the sources in the function's package.
    """
    sources = [Path(__file__), *sorted(package.glob("*.py"))]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    return platformdirs.user_cache_path("dinobot", appauthor=False) / "compiled" / digest[:16]


class _ForgivingCache(FunctionCache):
    """Numba's cache, except that a damaged entry is compiled again, and one that cannot be written is skipped."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*arguments)


@cache
def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def jit[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function on first use. It runs without the GIL, and is cached if the cache folder can be written."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if _is_writable(folder := cache_folder(Path(inspect.getfile(function)).parent)):
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _ForgivingCache(function)  # where `cache=True` would put Numba's own
        finally:
            numba.config.CACHE_DIR = theirs
    return compiled


def lean_jit[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that makes no array. It skips counting references, which costs more than a game's rules do."""
    return jit(function, _nrt=False, **options)


def new_compiled_rng(rng: np.random.Generator) -> Record:
    """Return a random number generator for compiled code, seeded from NumPy's. It is a record with a `random` field."""
    return rng.integers(2**64, size=1, dtype=np.uint64).view(COMPILED_RNG)[0]


@jit
def uniform(owner: Record, low: float, high: float) -> float:
    """Draw a number from `low` up to `high`, by SplitMix64 on the record's own `random` field."""
    owner.random += np.uint64(0x9E3779B97F4A7C15)
    bits = owner.random
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return low + (high - low) * (bits >> np.uint64(11)) * 2.0**-53


@jit
def integer(owner: Record, low: int, high: int) -> int:
    """Draw a whole number from `low` to `high`, both included."""
    return math.floor(uniform(owner, low, high + 1))


@jit
def chance(owner: Record, probability: float) -> bool:
    """Return True with this probability."""
    return uniform(owner, 0.0, 1.0) < probability


@jit
def normal(owner: Record, deviation: float) -> float:
    """Draw from a normal distribution with mean 0, by the Box-Muller transform."""
    radius = math.sqrt(-2 * math.log(1 - uniform(owner, 0.0, 1.0)))
    return deviation * radius * math.cos(uniform(owner, 0.0, 2 * math.pi))
