"""Where the installed commands begin: ready for Ctrl-C before anything slow is imported."""

import os

from paramspec_lint.cli.interrupts import INTERRUPTED, on_interrupt


def fix() -> int:
    _leave_on_interrupt()
    from paramspec_lint.cli.fix import main

    return main()


def lint() -> int:
    _leave_on_interrupt()
    from paramspec_lint.cli.lint import main

    return main()


def _leave_on_interrupt() -> None:
    # Before and after a command's own work, there is nothing to clean up.
    on_interrupt(lambda: os._exit(INTERRUPTED))
