"""Read a revision with commands that write nothing, not even to the index."""

import os
import subprocess
from collections.abc import Iterable

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.project.git import git_output, run_git

_READ_BY_MYPY = (b".py", b".pyi", b"/py.typed")
_REGULAR_FILE = b"100"


class Repository:
    """The one around the working directory. Paths are absolute."""

    def __init__(self) -> None:
        self.root = os.getcwd()
        found = self._run("rev-parse", "--show-toplevel")
        if found.returncode and b"not a git repository" in found.stderr:
            raise ParamspecLintError(
                f"{self.root}: not in a git repository, so there is no revision to compare with"
            )
        self.root = os.path.realpath(os.fsdecode(git_output(found).removesuffix(b"\n")))

    def resolve(self, revision: str) -> str:
        found = self._run("rev-parse", "--verify", "-q", "--end-of-options", revision)
        if not found.returncode:
            commit = f"{found.stdout.decode().strip()}^{{commit}}"
            found = self._run("rev-parse", "--verify", "-q", commit)
        if not found.returncode and not found.stdout.startswith(b"^"):
            return found.stdout.decode().strip()
        if self._run("rev-parse", "--is-shallow-repository").stdout.strip() == b"true":
            raise ParamspecLintError(
                f"unknown revision `{revision}`: this is a shallow clone that lacks it; "
                "fetch it, or run `git fetch --unshallow`"
            )
        raise ParamspecLintError(f"unknown revision `{revision}`: git has no such commit")

    def sources_at(self, commit: str) -> dict[str, bytes]:
        blobs = {}
        for record in git_output(self._run("ls-tree", "-r", "-z", commit)).split(b"\0"):
            header, _, name = record.partition(b"\t")
            if header.startswith(_REGULAR_FILE) and name.endswith(_READ_BY_MYPY):
                blobs[self._absolute(name)] = header.split()[2]
        return dict(zip(blobs, self._contents(blobs.values(), commit), strict=True))

    def present_sources(self) -> set[str]:
        """Tracked or not, but not ignored: no revision could have had those."""
        listed = self._run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        names = (name for name in git_output(listed).split(b"\0") if name.endswith(_READ_BY_MYPY))
        paths = map(self._absolute, names)
        return {path for path in paths if os.path.isfile(path) and not os.path.islink(path)}

    def _contents(self, blobs: Iterable[bytes], commit: str) -> list[bytes]:
        request = b"".join(blob + b"\n" for blob in blobs)
        output = git_output(self._run("cat-file", "--batch", stdin=request))
        contents, at = [], 0
        while at < len(output):
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            if not size.isdigit():
                raise ParamspecLintError(f"this clone lacks files of {commit[:12]}; fetch them")
            contents.append(output[start : start + int(size)])
            at = start + int(size) + 1
        return contents

    def _absolute(self, name: bytes) -> str:
        return os.path.normpath(os.path.join(self.root, os.fsdecode(name)))

    def _run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return run_git(self.root, *arguments, stdin=stdin)
