"""Parse source into one kind of tree, whichever Python it was written for."""

import ast
import contextlib
import re
import sys
import warnings
from collections.abc import Iterator

from paramspec_lint.errors import SourceError

TOO_DEEP = "cannot parse: nested too deeply"
_RECURSION_LIMIT = 10_000


def parse(text: str) -> ast.Module:
    """Raises `SourceError` for text that no Python accepts."""
    try:
        return parse_natively(text)
    except SyntaxError as error:
        if re.search("too many (nested|levels)|too complex", error.msg):
            raise SourceError(TOO_DEEP) from error
        from paramspec_lint.source.newer import parse_newer_syntax

        tree = parse_newer_syntax(text, parse_natively)
        if tree is None:
            line = error.lineno or 1
            raise SourceError(f"cannot parse line {line}: {error.msg}", line) from error
        return tree


def parse_natively(text: str) -> ast.Module:
    """Raises `SyntaxError` if the running Python does, and `SourceError` if it gives up."""
    if "\0" in text:
        raise SourceError("cannot parse: it holds null bytes")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (RecursionError, MemoryError) as error:
        raise SourceError(TOO_DEEP) from error
    except ValueError as error:
        raise SourceError(f"cannot parse: {error}") from error


@contextlib.contextmanager
def room_to_recurse() -> Iterator[None]:
    """Let long chains of `+` or `elif` through, and report those that are longer still."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _RECURSION_LIMIT))
    try:
        yield
    except RecursionError:
        raise SourceError(TOO_DEEP) from None
    finally:
        sys.setrecursionlimit(before)
