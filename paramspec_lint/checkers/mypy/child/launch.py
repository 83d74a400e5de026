"""The script that the project's interpreter runs: `launch.py QUESTION ANSWER`.

It reads a pickled `Request` from one file, and writes what mypy found, or why it failed, to the
other.

paramspec-lint may not be installed there. It is loaded from where this file lies, and not through
`sys.path`, where mypy would take its neighbours for the project's packages.
"""

import importlib.util
import os
import pickle
import sys
import threading


def _hide_own_folder() -> None:
    """Python has put it first on the path, where it would hide the project's `planning`, say."""
    if os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
        sys.path[0] = os.devnull  # mypy drops the first entry, whatever it is.


def _load_package() -> None:
    folder = os.path.abspath(os.path.join(__file__, *[os.pardir] * 4))
    spec = importlib.util.spec_from_file_location(
        "paramspec_lint", os.path.join(folder, "__init__.py")
    )
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _answer(question_file: str, answer_file: str) -> None:
    from paramspec_lint.checkers.mypy.child.building import answer
    from paramspec_lint.errors import ParamspecLintError

    sys.setrecursionlimit(2**14)  # As mypy's own command does.
    with open(question_file, "rb") as source:
        question = pickle.load(source)
    result: object
    try:
        result = answer(question)
    except ParamspecLintError as error:
        result = str(error)
    with open(answer_file, "wb") as target:
        pickle.dump(result, target, protocol=4)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _hide_own_folder()
    _load_package()
    _answer(*sys.argv[1:])
    os._exit(0)  # Freeing mypy's objects one by one takes seconds.
