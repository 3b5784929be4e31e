"""The workers of a dask.distributed cluster."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from mapmatch.extras import import_extra
from roadnets.errors import InputError

distributed = import_extra("distributed", "cluster", "--cluster")

CONNECT_S = 10.0
FIRST_WORKER_S = 60.0
_RECOUNT_S = 2.0
_BUILDING = threading.Lock()


class _Recipe(distributed.WorkerPlugin):  # type: ignore[name-defined]
    """The scheduler hands this to every worker, also to one that joins later or replaces a dead one."""

    def __init__(self, recipe: Callable[[], Any]) -> None:
        self.recipe, self.version = recipe, version("mapmatch")
        self.built: list[Any] = []

    def state(self) -> Any:
        with _BUILDING:
            if not self.built:
                if (own := version("mapmatch")) != self.version:
                    raise InputError(f"--cluster: a worker has mapmatch {own}. Install {self.version} on it.")
                self.built.append(self.recipe())
        return self.built[0]


class ClusterPool:
    def __init__(self, recipe: Callable[[], Any], address: str) -> None:
        self._where, self._name = f"--cluster {address}", f"mapmatch-{uuid.uuid4().hex}"
        self._size, self._counted = 1, -_RECOUNT_S
        try:
            self._client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise InputError(
                f"{self._where}: no dask scheduler answers there. Start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from None
        try:
            self._share(recipe)
        except BaseException:
            self.close()
            raise
        self._executor = self._client.get_executor(pure=False)

    def _share(self, recipe: Callable[[], Any]) -> None:
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_S)
            self._client.register_plugin(_Recipe(recipe), name=self._name)
        except TimeoutError:
            raise InputError(f"{self._where}: it has no workers. Start some with `dask worker`.") from None
        except ImportError as error:
            raise InputError(f"{self._where}: {error}. Install mapmatch on all its machines.") from None

    @property
    def size(self) -> int:
        """Counted now and then, since a cluster may grow."""
        if time.monotonic() - self._counted > _RECOUNT_S:
            with self._explained():
                self._size = max(self._size, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._size

    def submit(self, function: Callable[[Any, Any], Any], item: Any) -> Future[Any]:
        with self._explained():
            return self._executor.submit(_call, self._name, _Parcel(function, item))

    def result(self, future: Future[Any]) -> Any:
        with self._explained():
            return future.result()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker:
            raise InputError(f"{self._where}: workers keep dying, perhaps for want of memory.") from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(f"{self._where}: the scheduler went away. Start it, and try again.") from None

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(Exception):  # it may never have been registered
                self._client.unregister_worker_plugin(self._name)
        self._client.close()


class _Parcel:
    """Hides an item from dask, which would search its lists and tuples for tasks."""

    def __init__(self, function: Callable[[Any, Any], Any], item: Any) -> None:
        self.function, self.item = function, item


def _call(name: str, parcel: _Parcel) -> Any:
    return parcel.function(distributed.get_worker().plugins[name].state(), parcel.item)
