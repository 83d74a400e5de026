"""The `allow-decorators` setting."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from paramspec_lint.baseline.observations import DecoratorUse


@dataclass(frozen=True)
class AllowedDecorators:
    patterns: tuple[str, ...] = ()

    def allows(self, use: DecoratorUse) -> bool:
        names = {use.name, use.written, use.imported_as, use.source.fullname}
        return any(
            fnmatchcase(name, glob)
            for pattern in self.patterns
            for glob in _globs(pattern)
            for name in names
        )


def _globs(pattern: str) -> list[str]:
    pattern = pattern.removeprefix("@").removesuffix("()").replace(":", ".")
    package, dot, name = pattern.rpartition(".")
    re_exported = [f"{package}.*.{name}"] if dot else []
    return [pattern, f"*.{pattern}", f"{pattern}.*", *re_exported]
