"""Do work in other processes, so that a parser that crashes takes only its own file along."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple, TypeVar

from paramspec_lint.source.writing import signals_deferred

# Forking saves each worker its imports, and is safe only on Linux.
_FORKS = sys.platform == "linux"
_CONTEXT: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")
_ITEMS_BETWEEN_COLLECTIONS = 3000
# Workers get several items at once, so that they do not wait for each next one.
_MOST_ITEMS_AT_ONCE = 24
_T = TypeVar("_T")
_R = TypeVar("_R")


class Death(NamedTuple):
    """In place of the result of an item whose process died."""

    cause: str


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve(
    work: Callable[[Any], object], connection: Connection, inherited: list[Connection]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # With the parent's ends closed here, its death ends this loop too.
    for other in inherited:
        other.close()
    if not os.environ.get("PARAMSPEC_LINT_TRACEBACK"):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # A native panic prints its own traceback.
    # Collecting while a tree is built doubles the time, and there is little to find.
    gc.disable()
    gc.freeze()
    with contextlib.suppress(EOFError, OSError):
        done = 0
        while True:
            for item in connection.recv():
                connection.send(work(item))
                done += 1
                if done % _ITEMS_BETWEEN_COLLECTIONS == 0:
                    gc.collect()


class _Worker:
    def __init__(self, work: Callable[[Any], object], others: Sequence["_Worker"]) -> None:
        self.connection, theirs = _CONTEXT.Pipe()
        inherited = [self.connection, *(other.connection for other in others)] if _FORKS else []
        self._process = _CONTEXT.Process(target=_serve, args=(work, theirs, inherited), daemon=True)
        self._process.start()
        theirs.close()
        self.pending: deque[int] = deque()

    def stop(self) -> int | None:
        """Returns the exit code."""
        self._process.kill()
        self._process.join()
        self.connection.close()
        code: int | None = self._process.exitcode
        return code


def run_in_workers(
    work: Callable[[_T], _R], items: Sequence[_T], count: int
) -> Generator[tuple[int, _R | Death], None, None]:
    """Each item's index and result, as they finish."""
    waiting = deque(range(len(items)))
    busy: list[_Worker] = []

    def give_work(worker: _Worker) -> None:
        share = min(_MOST_ITEMS_AT_ONCE, 1 + len(waiting) // (4 * count))
        worker.pending.extend(waiting.popleft() for _ in range(share))
        with contextlib.suppress(OSError):  # A dead worker shows when it is read.
            worker.connection.send([items[index] for index in worker.pending])

    def collect(worker: _Worker) -> tuple[int, _R | Death]:
        index = worker.pending.popleft()
        try:
            result: _R = worker.connection.recv()
        except (EOFError, OSError):
            busy.remove(worker)
            waiting.extend(worker.pending)
            return index, _death(worker.stop())
        if waiting and not worker.pending:
            give_work(worker)
        elif not worker.pending:
            worker.stop()
            busy.remove(worker)
        return index, result

    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                with signals_deferred():
                    busy.append(_Worker(work, busy))
                give_work(busy[-1])
            ready = wait([worker.connection for worker in busy])
            for worker in [worker for worker in busy if worker.connection in ready]:
                yield collect(worker)
    finally:
        with signals_deferred():
            for worker in busy:
                worker.stop()


def _death(code: int | None) -> Death:
    how = f"exit code {code}"
    if code and code < 0:
        how = (signal.strsignal(-code) or "").lower()
    return Death(f"the process that read it died ({how}); it may be nested too deeply")
