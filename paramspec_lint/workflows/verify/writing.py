"""Write verified changes all together, since the checkers have approved no part of them alone."""

import contextlib
from collections.abc import Mapping

from paramspec_lint.checkers.error_matching import FileChange
from paramspec_lint.errors import ParamspecLintError, SourceError
from paramspec_lint.source.writing import replace_file, signals_deferred


def write_together(edits: Mapping[str, FileChange]) -> None:
    written: list[str] = []
    with signals_deferred():
        for path, edit in edits.items():
            try:
                replace_file(path, edit.after, expected=edit.before)
            except SourceError as error:
                stuck = [each for each in written if not _restore(each, edits[each])]
                result = f"could not restore {', '.join(stuck)}" if stuck else "nothing was changed"
                raise ParamspecLintError(f"{path}: {error}; {result}") from error
            written.append(path)


def _restore(path: str, edit: FileChange) -> bool:
    with contextlib.suppress(SourceError):
        replace_file(path, edit.before, expected=edit.after)
        return True
    return False
