"""Ranges of versions, as the packaging standards and Poetry write them."""

import re
from collections.abc import Iterable

from packaging.specifiers import InvalidSpecifier, SpecifierSet

Alternatives = list[SpecifierSet]
"""A version is allowed if any of these allows it. Empty for a range that cannot be read."""

_POETRY_TERM = re.compile(r"([<>=!~^]*)\s*([^\s,<>=!~^]+)")


def standard_range(text: object) -> Alternatives:
    try:
        return [SpecifierSet(text)] if isinstance(text, str) else []
    except InvalidSpecifier:
        return []


def poetry_range(text: object) -> Alternatives:
    if not isinstance(text, str):
        return []
    found = []
    for alternative in re.split(r"\|\|?", text):
        terms = (_standard_term(*term) for term in _POETRY_TERM.findall(alternative))
        specifiers = standard_range(",".join(filter(None, terms)))
        if not specifiers:
            return []
        found += specifiers
    return found


def _standard_term(operator: str, version: str) -> str:
    major, *rest = version.split(".")
    if version == "*":
        return ""
    if operator == "^" or (operator == "~" and not rest):
        return f">={version},=={major}.*"
    if operator == "~":
        return f">={version},=={major}.{rest[0]}.*"
    return f"=={version}" if operator in ("", "=") else operator + version


def allows_any(alternatives: Alternatives, versions: Iterable[str]) -> bool:
    return any(version in specifiers for version in versions for specifiers in alternatives)


def versions_near_bounds(alternatives: Alternatives) -> list[str]:
    """Each bound and a version just above it. A range with a lower bound allows one of them."""
    bounds = re.findall(r"\d+(?:\.\d+)*", " ".join(map(str, alternatives)))
    return [version for bound in bounds for version in (bound, f"{bound}.0.0.1")]


def python_minors(alternatives: Alternatives) -> list[int]:
    """Each `x` for which some Python 3.x is allowed, in order."""
    near = versions_near_bounds(alternatives)

    def samples(minor: int) -> list[str]:
        return [f"3.{minor}", f"3.{minor}.99", *(v for v in near if v.startswith(f"3.{minor}."))]

    return [minor for minor in range(40) if allows_any(alternatives, samples(minor))]
