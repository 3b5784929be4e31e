"""What commands print. No text is read as markup, so a user's names and paths appear as they are."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mapmatch.progress import Report

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_EVERY_S = 10.0
_UNLIMITED_WIDTH = 10_000


def printable(text: str) -> str:
    """The text without the codes that a terminal would obey."""
    return _CONTROL_CODES.sub("?", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def say(text: str = "") -> None:
    """A line of the result, on standard output."""
    print(printable(text))


def note(text: str) -> None:
    """A remark beside the result, on standard error."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The first `text_columns` are set to the left, and the others, which hold figures, to the right."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, header in enumerate(headers):
        table.add_column(header, justify="left" if column < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    console = _console(stderr=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    console.print(table)


@contextmanager
def progress() -> Iterator[Report]:
    """Give a function of (stage, done, total): a bar on a terminal, or else a line every ten seconds."""
    if not sys.stderr.isatty():
        yield _OccasionalLines()
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=_console(stderr=True), transient=True) as display:
        tasks: dict[str, bars.TaskID] = {}

        def report(stage: str, done: float = 0, total: float | None = None) -> None:
            if stage not in tasks:
                if tasks:
                    display.remove_task(tasks.popitem()[1])
                tasks[stage] = display.add_task(printable(stage), total=total)
            display.update(tasks[stage], completed=done, total=total)

        yield report


class _OccasionalLines:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, stage: str, done: float = 0, total: float | None = None) -> None:
        if time.monotonic() - self._last >= _LOG_EVERY_S:
            self._last = time.monotonic()
            note(f"{stage}: {done / total:.0%}" if total else stage)


def _console(stderr: bool) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
