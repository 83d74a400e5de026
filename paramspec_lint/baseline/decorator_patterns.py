"""The names and globs in the settings `allow-decorators` and `ignore-decorators`."""

from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class DecoratorPatterns:
    patterns: tuple[str, ...] = ()

    def match(self, *names: str) -> bool:
        """Return True if a pattern fits any of the names that one decorator goes by."""
        globs = (glob for pattern in self.patterns for glob in _globs_for(pattern))
        return any(fnmatchcase(name, glob) for glob in globs for name in names)


def _globs_for(pattern: str) -> list[str]:
    pattern = pattern.removeprefix("@").removesuffix("()").replace(":", ".")
    package, _, name = pattern.rpartition(".")
    re_exported = f"{package}.*.{name}"
    return [pattern, f"*.{pattern}", f"{pattern}.*", re_exported]
