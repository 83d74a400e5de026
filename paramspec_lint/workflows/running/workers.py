"""Run jobs in other processes, so that a parser that crashes takes only its own file along."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Generator, Iterable, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from paramspec_lint.source.writing import signals_deferred
from paramspec_lint.workflows.running.job import Job, failure, run_job
from paramspec_lint.workflows.running.report import FileReport
from paramspec_lint.workflows.running.schedule import Route, Schedule

# Forking saves each worker its imports, and is safe only on Linux.
_FORKS = sys.platform == "linux"
_CONTEXT: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")
_JOBS_BETWEEN_COLLECTIONS = 1500


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve(connection: Connection, inherited: list[Connection]) -> None:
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
    # After freeing so large a block, glibc keeps the parser's memory from one file to the next.
    bytes(16_000_000)
    with contextlib.suppress(EOFError, OSError):
        while True:
            for _ in range(_JOBS_BETWEEN_COLLECTIONS):
                connection.send(run_job(connection.recv()))
            gc.collect()


class _Worker:
    def __init__(self, others: Sequence["_Worker"], route: Route) -> None:
        self.connection, theirs = _CONTEXT.Pipe()
        inherited = [self.connection, *(other.connection for other in others)] if _FORKS else []
        self._process = _CONTEXT.Process(target=_serve, args=(theirs, inherited), daemon=True)
        self._process.start()
        theirs.close()
        self.route = route
        self.index = -1

    def stop(self) -> int | None:
        """Returns the exit code."""
        self._process.kill()
        self._process.join()
        self.connection.close()
        code: int | None = self._process.exitcode
        return code


def run_in_workers(
    jobs: Sequence[Job], count: int
) -> Generator[tuple[int, FileReport], None, None]:
    """Each job's index and report, as they finish."""
    import paramspec_lint.workflows.pipeline  # noqa: F401  (once here, and not in every forked worker)

    waiting = Schedule([job.path for job in jobs])
    busy: list[_Worker] = []

    def give_work(worker: _Worker, just_read: Iterable[str] = ()) -> None:
        worker.index = waiting.take(worker.route, just_read)
        with contextlib.suppress(OSError):  # A dead worker shows when it is read.
            worker.connection.send(jobs[worker.index])

    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                with signals_deferred():
                    busy.append(_Worker(busy, waiting.route(len(busy) / count)))
                give_work(busy[-1])
            ready = wait([worker.connection for worker in busy])
            for worker in [worker for worker in busy if worker.connection in ready]:
                index = worker.index
                try:
                    report = worker.connection.recv()
                except (EOFError, OSError):
                    busy.remove(worker)
                    report = failure(jobs[index].path, _death(worker.stop()))
                else:
                    if waiting:
                        give_work(worker, report.read)
                    else:
                        worker.stop()
                        busy.remove(worker)
                yield index, report
    finally:
        with signals_deferred():
            for worker in busy:
                worker.stop()


def _death(code: int | None) -> str:
    how = (signal.strsignal(-code) or "").lower() if code and code < 0 else f"exit code {code}"
    return f"left unchanged: the process that read it died ({how}); it may be nested too deeply"
