"""Compare errors without regard to the order of a union, which mypy varies from run to run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from paramspec_lint.typecheck.error_matching import Edit, new_errors
from paramspec_lint.typecheck.results import MypyError


def added_errors(
    before: Sequence[MypyError], after: Sequence[MypyError], edits: Mapping[str, Edit]
) -> list[MypyError]:
    # mypy drops a repeated error only if its union happens to be in the same order.
    originals = {unordered(error): error for error in after}
    found = new_errors(dict.fromkeys(map(unordered, before)), originals, edits)
    return [originals[error] for error in found]


def unordered(error: MypyError) -> MypyError:
    return replace(error, message=re.sub(r'"[^"]*"', _sorted_if_union, error.message))


def _sorted_if_union(quoted: re.Match[str]) -> str:
    text = quoted.group()
    is_union = " | " in text or "Union[" in text
    return " ".join(sorted(re.findall(r"\w+|\S", text))) if is_union else text
