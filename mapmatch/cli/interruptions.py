"""Make Ctrl-C and SIGTERM end a command cleanly, wherever they land."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

INTERRUPTED = 130


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Unwinding lets a command remove its unfinished files and stop its workers."""
    received = []

    def interrupt(number: int, _: object) -> NoReturn:
        received.append(number)
        raise KeyboardInterrupt

    heeded = [one for one in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(one) != signal.SIG_IGN]
    previous = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    except Exception:
        if received:  # some libraries wrap it in an error of their own
            sys.exit(INTERRUPTED)
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def repeat_if_dropped(ignored: "sys.UnraisableHookArgs") -> None:
    """Python drops a KeyboardInterrupt that is raised in a destructor, or in one of LLVM's callbacks."""
    if isinstance(ignored.exc_value, KeyboardInterrupt):
        again = threading.Timer(0.02, signal.raise_signal, [signal.SIGTERM])
        again.daemon = True
        again.start()
    else:
        sys.__unraisablehook__(ignored)
