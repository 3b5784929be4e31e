"""One map over threads, processes or a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar

State = TypeVar("State")
Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_PER_WORKER = 2  # one in hand and one waiting


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, function: Callable[[Any, Any], Any], item: Any) -> Future[Any]: ...

    def result(self, future: Future[Any]) -> Any: ...

    def close(self) -> None: ...


class Workers(Generic[State]):
    """Calls `function(state, item)` for many items. Use it in a `with` block.

    Each process calls `prepare(*arguments)` once, and its threads share the state that this returns. For
    processes and clusters, functions are defined at a module's top level, and the arguments, items and
    results can be pickled. The arguments travel once to each worker.

    count: threads or processes; by default one for each core.
    cluster: the address of a dask scheduler, whose workers are used instead.
    processes: use processes, which take a second or two to start but suit work that holds the GIL.
    """

    def __init__(
        self,
        prepare: Callable[..., State],
        *arguments: Any,
        count: int | None = None,
        cluster: str | None = None,
        processes: bool = False,
    ) -> None:
        recipe, count = partial(prepare, *arguments), count or core_count()
        self._pool: Pool
        if cluster is not None:
            from mapmatch.parallel.cluster import ClusterPool

            self._pool = ClusterPool(recipe, cluster)
        elif processes and count > 1:
            from mapmatch.parallel.processes import ProcessPool

            self._pool = ProcessPool(recipe, count)
        else:
            self._pool = _ThreadPool(recipe(), count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    @property
    def count(self) -> int:
        """How many items can be worked on at once."""
        return self._pool.size

    def map(
        self, function: Callable[[State, Item], Result], items: Iterable[Item], ordered: bool = True
    ) -> Iterator[Result]:
        """The results, in the items' order or else as they come. Only a few items are read ahead."""
        pending: deque[Future[Result]] = deque()

        def next_result() -> Result:
            future = pending[0] if ordered else wait(pending, return_when=FIRST_COMPLETED).done.pop()
            pending.remove(future)
            return self._pool.result(future)

        for item in items:
            pending.append(self._pool.submit(function, item))
            while pending and (len(pending) >= _ITEMS_PER_WORKER * self.count or pending[0].done()):
                yield next_result()
        while pending:
            yield next_result()


class _ThreadPool:
    def __init__(self, state: Any, size: int) -> None:
        self.size, self._state = size, state
        self._threads = ThreadPoolExecutor(size)

    def submit(self, function: Callable[[Any, Any], Any], item: Any) -> Future[Any]:
        if self.size > 1:
            return self._threads.submit(function, self._state, item)
        done: Future[Any] = Future()
        done.set_result(function(self._state, item))
        return done

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
