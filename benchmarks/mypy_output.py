"""Compare mypy's messages, of which plain mypy words a few differently from run to run."""

import re

_ERROR = re.compile(r"^(.+?):(\d+): error: (.*)$", re.MULTILINE)
_NO_ATTRIBUTE = re.compile(r'has no attribute "\w+"')


def steady_errors(output: str) -> set[tuple[str, int, str]]:
    """The path, line and gist of each error.

    mypy may order a union in any way or join it to `object`, which also changes how many errors
    a missing attribute gives.
    """
    return {(path, int(line), _gist(text)) for path, line, text in _ERROR.findall(output)}


def _gist(message: str) -> str:
    if lacking := _NO_ATTRIBUTE.search(message):
        return lacking[0]
    message = re.sub(r'"[^"]*"', _unless_a_union, message)
    return re.sub(r"line \d+|@\d+", "", message)


def _unless_a_union(quoted: re.Match[str]) -> str:
    return '"..."' if quoted[0] == '"object"' or " | " in quoted[0] else quoted[0]
