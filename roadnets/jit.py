"""The decorators that compile every kernel, so that numba's flags and its cache are set in one place.

numba does not notice a change to a callee in another file, and a stale cache gives wrong answers. So
the cache folder is named after the sources that a kernel may use: the files that import this module,
in its own folder and in `roadnets`. Keep the constants and tuples of a kernel in such files too.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.dispatcher import Dispatcher

from roadnets.arrays import Records
from roadnets.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# No "nnan" or "ninf": NaN means missing and infinity means no route.
_compile: Callable[..., Any] = partial(numba.njit, error_model="numpy", fastmath={"nsz", "arcp", "contract"})
# A quarter of the time to compile goes on entry points. Without them, only a kernel may call the function.
_INNER = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only Python calls. It is cached and frees the GIL."""
    return _interruptible(function, _cached(function))


def pinned(function: Function) -> Function:
    """A `kernel` whose callers always pass the same types, with C-contiguous arrays.

    Only the first call's types are worked out. That takes longer than matching several fixes.
    """
    return _interruptible(function, _cached(function), pin=True)


def _cached(function: Callable[..., Any]) -> Any:
    digest = _digest(Path(inspect.getfile(function)).parent)
    config: Any = numba.core.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder("kernels") / digest)
    try:
        return _compile(function, cache=True, nogil=True)
    except RuntimeError:  # there is no folder to write to
        return _compile(function, nogil=True)
    finally:
        config.CACHE_DIR = users_folder


def _interruptible(function: Function, compiled: Any, pin: bool = False) -> Function:
    """numba turns a Ctrl-C during a kernel into a SystemError, which `except Exception` would swallow."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        entry = compiled
        if pin and isinstance(entry, Dispatcher):
            entry = compiled = entry.compile(tuple(map(numba.typeof, arguments)))
        try:
            return entry(*arguments)
        except SystemError as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__ or cause.__context__
            if cause is None:
                raise
            raise cause from None

    return cast(Function, call)


def allocating(function: Function) -> Function:
    """Compile a part of a kernel that makes arrays."""
    return cast(Function, _compile(function, **_INNER))


def step(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate or return arrays, and so counts no references."""
    return cast(Function, _compile(function, _nrt=False, **_INNER))


def inline(function: Function) -> Function:
    """A `step` of a hot loop, merged into its callers."""
    return cast(Function, _compile(function, _nrt=False, **_INNER, forceinline=True))


@allocating
def doubled(array: Records) -> Records:
    """The same values, and as much room again."""
    larger = np.empty(2 * len(array), array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger


@cache
def _digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    sources = (file.read_bytes() for file in files)
    used = b"".join(source for source in sources if b"roadnets.jit" in source)
    return hashlib.sha256(used).hexdigest()[:16]


class _CompileNotice(event.Listener):
    """Say once why nothing seems to happen."""

    said = False

    def on_start(self, started: Any) -> None:
        package = started.data["dispatcher"].py_func.__module__.partition(".")[0]
        if not self.said and package in ("mapmatch", "roadnets", "sim"):
            self.said = True
            print("mapmatch: compiling for this machine. This takes up to a minute, once.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
