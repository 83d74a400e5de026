"""The names and globs in the settings `allow-decorators` and `ignore-decorators`."""

import functools
import re
from dataclasses import dataclass
from fnmatch import translate


@dataclass(frozen=True)
class DecoratorPatterns:
    patterns: tuple[str, ...] = ()

    def match(self, *names: str) -> bool:
        """Return True if a pattern fits any of the names that one decorator goes by."""
        return any(glob.match(name) for glob in self._globs for name in names)

    @functools.cached_property
    def _globs(self) -> list[re.Pattern[str]]:
        return [re.compile(translate(glob)) for each in self.patterns for glob in _globs_for(each)]


def _globs_for(pattern: str) -> list[str]:
    pattern = pattern.removeprefix("@").removesuffix("()").replace(":", ".")
    package, _, name = pattern.rpartition(".")
    re_exported = f"{package}.*.{name}"
    return [pattern, f"*.{pattern}", f"{pattern}.*", re_exported]
