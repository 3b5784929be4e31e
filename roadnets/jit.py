"""The decorators that compile every kernel, so that numba's flags and its cache are set in one place.

numba does not notice a change to a callee in another file, and a stale cache gives wrong answers. So
the cache folder is named after the sources that a kernel may use: the files that import this module,
in its own folder and in `roadnets`. Keep the constants and tuples of a kernel in such files too.
"""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from roadnets.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# No "nnan" or "ninf": NaN means missing and infinity means no route.
_compile: Callable[..., Any] = partial(numba.njit, error_model="numpy", fastmath={"nsz", "arcp", "contract"})


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, or that allocates arrays. It is cached and frees the GIL."""
    digest = _digest(Path(inspect.getfile(function)).parent)
    config: Any = numba.core.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder("kernels") / digest)
    try:
        return cast(Function, _compile(function, cache=True, nogil=True))
    finally:
        config.CACHE_DIR = users_folder


def step(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate or return arrays, and so counts no references."""
    return cast(Function, _compile(function, _nrt=False, no_cfunc_wrapper=True))


def inline(function: Function) -> Function:
    """A `step` of a hot loop, merged into its callers."""
    return cast(Function, _compile(function, _nrt=False, no_cfunc_wrapper=True, forceinline=True))


@cache
def _digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    sources = (file.read_bytes() for file in files)
    used = b"".join(source for source in sources if b"roadnets.jit" in source)
    return hashlib.sha256(used).hexdigest()[:16]
