"""The script that runs a checker: `supervisor.py SCRATCH FOLDER OUTPUT COMMAND...`.

The command runs in FOLDER and prints to the file OUTPUT. Standard input closes when paramspec-lint
is gone, however it ended. Then this stops the checker and removes SCRATCH.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading

_CANNOT_RUN = 126
_KILLED = 128


def _stop_group() -> None:
    """Ends the checker with all that it started. This process leads the group, and lives on."""
    if hasattr(os, "killpg"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)


def _supervise(scratch: str, folder: str, output: str, *command: str) -> int:
    try:
        with open(output, "wb") as file:
            checker = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=file)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return _CANNOT_RUN
    is_orphan = threading.Event()

    def watch() -> None:
        os.read(0, 1)
        is_orphan.set()
        checker.kill()

    threading.Thread(target=watch, daemon=True).start()
    status = checker.wait()
    _stop_group()
    if is_orphan.is_set():
        shutil.rmtree(scratch, ignore_errors=True)
    elif status < 0:
        print(f"it was killed by signal {-status}", file=sys.stderr)
        return _KILLED - status
    return status


if __name__ == "__main__":
    sys.exit(_supervise(*sys.argv[1:]))
