"""Tell mypy that a call rests on definitions which the calling module never names."""

import gc

from mypy.build import BuildManager
from mypy.checker import TypeChecker


class Dependencies:
    def __init__(self) -> None:
        self._triggers: dict[str, set[str]] | None = None

    def add(self, checker: TypeChecker, module: str, *fullnames: str) -> None:
        """The cache goes by modules, and the daemon by the names in them."""
        if module in checker.modules:
            checker.module_refs.add(module)
        if checker.options.fine_grained_incremental or checker.options.cache_fine_grained:
            for name in fullnames:
                targets = self._of_the_daemon(checker).setdefault(f"<{name}>", set())
                targets.add(checker.tscope.current_target())

    def _of_the_daemon(self, checker: TypeChecker) -> dict[str, set[str]]:
        """A module's `plugin_deps` would do, but are not read when one function is rechecked."""
        if self._triggers is None:
            holders = gc.get_referrers(checker.modules)
            found = (each.fg_deps for each in holders if isinstance(each, BuildManager))
            self._triggers = next(found, None)
        if self._triggers is None:
            return checker.tree.plugin_deps
        return self._triggers
