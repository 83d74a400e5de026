"""Read the values that a flag, a setting and the API have in common."""

import re
from collections.abc import Iterable

from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.model.options import CHECKERS, OLDEST_TARGET, WrapperAnnotations
from paramspec_lint.model.rules import CHECK_RULES
from paramspec_lint.project.setting_names import hint


def parse_target_version(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(?:3\.|py3)(\d{1,2})", text)
    if not found or (3, int(found.group(1))) < OLDEST_TARGET:
        raise ParamspecLintError(
            f"`{text}` is no target version; give 3.8 or later, as 3.9 or py39"
        )
    return 3, int(found.group(1))


def parse_wrapper_annotations(text: str) -> WrapperAnnotations:
    known = [mode.value for mode in WrapperAnnotations]
    if text not in known:
        raise ParamspecLintError(f"`{text}` is no kind of wrapper annotations; {hint(text, known)}")
    return WrapperAnnotations(text)


def parse_rules(names: Iterable[str]) -> frozenset[str]:
    found = {name.strip() for item in names for name in item.split(",")} - {""}
    for name in sorted(found - {*CHECK_RULES, "ALL"}):
        raise ParamspecLintError(f"`{name}` is no rule of `check`; {hint(name, CHECK_RULES)}")
    return frozenset(CHECK_RULES if "ALL" in found else found)


def parse_checkers(given: str | list[str]) -> tuple[str, ...]:
    items = [given] if isinstance(given, str) else given
    names = [name.strip().lower() for item in items for name in item.split(",")]
    for name in names:
        if name not in CHECKERS:
            raise ParamspecLintError(f"`{name}` is no supported checker; {hint(name, CHECKERS)}")
    return tuple(dict.fromkeys(names))
