"""Ask about the bodies of decorators, which mypy's cache neither holds nor watches."""

import ast
import contextlib
import functools
import json
import os
import subprocess
import sys
from collections.abc import Callable

from paramspec_lint.baseline.observations import DecoratorSource, Origin
from paramspec_lint.errors import SourceError
from paramspec_lint.project import cache
from paramspec_lint.project.locations import is_project, is_within
from paramspec_lint.source.disk import digest, read_source
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText

NO_ADVICE = "PARAMSPEC_LINT_NO_ADVICE"
"""Our own commands set this variable, since they show no advice from the plugin."""
# The working directory holds the project's code, so it must not be on the path.
_LINT = (
    "import sys; sys.path[:] = filter(None, sys.path);"
    "from paramspec_lint.cli.lint import main; main()"
)


class DecoratorBodies:
    """Notes which files each module's answers came from, so that an edit there rechecks it."""

    def __init__(self, mypy_cache: str, read: Callable[[str], bytes] = read_source) -> None:
        self._folder, self._read = os.path.join(mypy_cache, "paramspec-lint"), read
        self._digests: dict[str, dict[str, str]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Look at the files again. Until then they are taken to stay as they were first seen."""
        self._content = functools.cache(self._read_or_empty)
        self._tree = functools.cache(self._parse)
        self._fixable = functools.cache(_fixable_decorators)

    def have_changed_for(self, user: str) -> bool:
        return any(digest(self._content(path)) != was for path, was in self._used_by(user).items())

    def forget(self, user: str) -> None:
        if self.have_changed_for(user):
            self._keep(user, {})

    def tree(self, user: str, path: str) -> ast.Module | None:
        self._note(user, path)
        return self._tree(path)

    def is_fixable(self, user: str, root: str, source: DecoratorSource) -> bool:
        if source.origin is not Origin.PROJECT or not source.path or os.environ.get(NO_ADVICE):
            return False
        self._note(user, source.path)
        path = os.path.realpath(source.path)
        # One look at the whole project serves all its decorators.
        target = root if is_project(root) and is_within(path, root) else path
        names = self._fixable(target).get(path, [])
        return any(source.fullname.endswith(f".{name}") for name in names)

    def _note(self, user: str, path: str) -> None:
        path, used = os.path.abspath(path), self._used_by(user)
        if path not in used:
            self._keep(user, {**used, path: digest(self._content(path))})

    def _used_by(self, user: str) -> dict[str, str]:
        if user not in self._digests:
            self._digests[user] = cache.load(self._folder, _record_name(user)) or {}
        return self._digests[user]

    def _keep(self, user: str, digests: dict[str, str]) -> None:
        self._digests[user] = digests
        cache.save(self._folder, _record_name(user), digests)

    def _read_or_empty(self, path: str) -> bytes:
        with contextlib.suppress(SourceError, OSError):
            return self._read(path)
        return b""

    def _parse(self, path: str) -> ast.Module | None:
        with contextlib.suppress(SourceError, ImportError):  # Newer syntax takes libcst.
            return parse(SourceText.decode(self._content(path)).text)
        return None


def _record_name(user: str) -> str:
    return f"bodies-{digest(os.fsencode(os.path.abspath(user)))}"


def _fixable_decorators(target: str) -> dict[str, list[str]]:
    """Ask `paramspec-lint check`, in a process of its own since it forks workers."""
    command = [sys.executable, "-c", _LINT, "check", "--output-format=json", target]
    names: dict[str, list[str]] = {}
    with contextlib.suppress(OSError, ValueError):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        for finding in json.loads(done.stdout):
            if finding["fixability"] == "safe":
                path = os.path.realpath(finding["path"])
                names.setdefault(path, []).append(finding["name"].removesuffix(".__call__"))
    return names
