import ast

import pytest

from paramspec_lint.source.ignores import read_ignores
from paramspec_lint.source.text import SourceText


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("[a]", None),
        ("[a]  # noqa: E501", None),
        ("[a] callers pass a str, see #12", "callers pass a str, see #12"),
        ("[a] -- too slow  # type: ignore[misc]", "too slow"),
        ("[a]  # too slow", "too slow"),
        (": too slow", "too slow"),
    ],
)
def test_the_reason_of_an_ignore_comment_is_read(rest, reason):
    text = f"def f(): ...  # paramspec: ignore{rest}\r\n"
    (comment,) = read_ignores(SourceText(text), ast.parse(text))
    assert comment.reason == reason
