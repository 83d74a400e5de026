"""Tell new errors from old ones while lines move."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from paramspec_lint.checkers.diagnostics import Diagnostic

_LINE_IN_MESSAGE = re.compile(r"(?<=line )\d+|(?<=@)\d+")


@dataclass(frozen=True)
class FileChange:
    """A file that differs between two runs."""

    before: bytes
    after: bytes
    old_path: str | None = None
    """Set if the file was renamed."""


def new_errors(
    before: Iterable[Diagnostic], after: Iterable[Diagnostic], edits: Mapping[str, FileChange]
) -> list[Diagnostic]:
    """Return the errors of `after` that `before` does not account for. `edits` is by new path."""
    # mypy varies the order of a union, and drops a repeated error only if the order is the same.
    originals = {_unordered(error): error for error in after}
    renamed = {edit.old_path: path for path, edit in edits.items() if edit.old_path}
    old_by_file, new_by_file = defaultdict(list), defaultdict(list)
    for error in dict.fromkeys(map(_unordered, before)):
        old_by_file[renamed.get(error.path, error.path)].append(error)
    for error in originals:
        new_by_file[error.path].append(error)
    return [
        originals[error]
        for path, errors in new_by_file.items()
        for error in _new_in_file(old_by_file[path], errors, edits.get(path))
    ]


def moved_lines(before: bytes, after: bytes) -> dict[int, int]:
    """Map the old number of each line that an edit left as it was to its new one."""
    matcher = SequenceMatcher(None, _lines(before), _lines(after))
    return {
        old + offset + 1: new + offset + 1
        for old, new, size in matcher.get_matching_blocks()
        for offset in range(size)
    }


def _new_in_file(
    old: list[Diagnostic], new: list[Diagnostic], edit: FileChange | None
) -> list[Diagnostic]:
    if not old:
        return new
    moved = {each.line: each.line for each in old}
    if edit:
        moved = moved_lines(edit.before, edit.after)
    moved[0] = 0  # An error about the whole file.
    old, new = _cancel(
        old, new, lambda e: (moved.get(e.line), _gist(e)), lambda e: (e.line, _gist(e))
    )
    # An old error is worded anew when a type that it quotes changes, and some at mypy's whim.
    old, new = _cancel(old, new, lambda e: (moved.get(e.line), e.code), lambda e: (e.line, e.code))
    # mypy's whim also turns a union into `object`, which changes how many errors an access gives.
    lacking = {(moved.get(each.line), name) for each in old for name in _missing_attributes(each)}
    new = [e for e in new if not any((e.line, name) in lacking for name in _missing_attributes(e))]
    if edit:
        # On lines that were edited or moved far, only the message is left to go by.
        intact = set(moved.values())
        on_intact_lines = [each for each in new if each.line in intact]
        _, rest = _cancel(
            [each for each in old if each.line not in moved],
            [each for each in new if each.line not in intact],
            _gist,
            _gist,
        )
        new = sorted(on_intact_lines + rest, key=lambda each: (each.line, each.column))
    return new


def _cancel(
    old: list[Diagnostic],
    new: list[Diagnostic],
    old_key: Callable[[Diagnostic], Hashable],
    new_key: Callable[[Diagnostic], Hashable],
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Strike out errors in pairs, and return what is left of both sides."""
    waiting = defaultdict(list)
    for error in old:
        waiting[old_key(error)].append(error)
    unmatched = []
    for error in new:
        if twins := waiting.get(new_key(error)):
            twins.pop()
        else:
            unmatched.append(error)
    return [error for errors in waiting.values() for error in errors], unmatched


def _unordered(error: Diagnostic) -> Diagnostic:
    message = re.sub(r'"[^"]*"', _sorted_if_union, error.message)
    return Diagnostic(error.path, error.line, error.column, error.code, message)


def _sorted_if_union(quoted: re.Match[str]) -> str:
    text = quoted.group()
    if " | " in text or "Union[" in text:
        return " ".join(sorted(re.findall(r"\w+|\S", text)))
    return text


def _gist(error: Diagnostic) -> tuple[str | None, str]:
    return error.code, _LINE_IN_MESSAGE.sub("", error.message)


def _missing_attributes(error: Diagnostic) -> list[str]:
    return re.findall(r'has no attribute "(\w+)"', error.message)


def _lines(content: bytes) -> list[bytes]:
    return [line.strip() for line in content.splitlines()]
