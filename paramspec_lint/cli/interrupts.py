"""Turn Ctrl-C, termination and a closed terminal into one `KeyboardInterrupt`."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator

INTERRUPTED = 130
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_TO_CLEAN_UP = 5


def on_interrupt(action: Callable[[], None]) -> None:
    for number in _SIGNALS:
        # `nohup` and a shell's background jobs ask for a signal to be ignored.
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, frame: action())


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """A signal ends the block with `KeyboardInterrupt`, and a second one lets it clean up."""
    raised_at: float | None = None

    def interrupt() -> None:
        nonlocal raised_at
        if raised_at is None or time.monotonic() - raised_at > _SECONDS_TO_CLEAN_UP:
            raised_at = time.monotonic()
            raise KeyboardInterrupt

    def on_unraisable(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised in a finalizer, so it is raised anew."""
        nonlocal raised_at
        if lost.exc_type is not KeyboardInterrupt or not hasattr(signal, "setitimer"):
            usual_hook(lost)
            return
        raised_at = None
        signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGTERM))
        signal.setitimer(signal.ITIMER_REAL, 0.01)

    handlers = {number: signal.getsignal(number) for number in _SIGNALS}
    usual_hook, sys.unraisablehook = sys.unraisablehook, on_unraisable
    try:
        on_interrupt(interrupt)
        yield
    except Exception:
        # An import or a class statement may turn the interrupt into an error of another kind.
        if raised_at is None:
            raise
        raise KeyboardInterrupt from None
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
