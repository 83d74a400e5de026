"""How this file reaches the names of `typing`, and which imports a rewrite must add."""

import ast
import typing
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from paramspec_lint.analysis.code import usage
from paramspec_lint.analysis.code.scopes import Binding, Scope
from paramspec_lint.rewrite.bound_names import is_bound_above
from paramspec_lint.rewrite.style import Style
from paramspec_lint.source import tree

_ABSTRACT = frozenset(
    {
        *("Callable", "Awaitable", "Coroutine", "Iterable", "Iterator", "Generator"),
        *("AsyncIterable", "AsyncIterator", "AsyncGenerator"),
    }
)
_NEW_IN_310 = ("ParamSpec", "Concatenate")
TYPING_MODULES = ("typing", "typing_extensions", "collections.abc", "contextlib")
_FUTURE_MODULES = ("asyncio", "concurrent.futures")
_OTHER_MODULES = (*_FUTURE_MODULES, "types")


class Word(NamedTuple):
    text: str
    evaluates: bool = True
    """False if it is missing, or cannot take a subscript, when the program runs."""


class Vocabulary:
    def __init__(self, style: Style, first_use: int) -> None:
        """Only imports above the line `first_use` count."""
        self._style = style
        self._scope = style.module.scope
        self._first_use = first_use
        self.added_names: dict[str, set[str]] = defaultdict(set)
        """For `from module import name`, by module."""
        self.added_modules: dict[str, str] = {}
        """For `import module`, with the name that it gets."""
        self.promoted: list[Binding] = []
        """Imports under TYPE_CHECKING that are now needed at run time."""

    @cached_property
    def _imports(self) -> list[Binding]:
        return [
            binding
            for bindings in self._scope.bindings.values()
            for binding in bindings
            if isinstance(binding.node, ast.alias)
            and _source(binding) in (*TYPING_MODULES, *_OTHER_MODULES)
        ]

    def word(self, name: str, scope: Scope, runs: bool = False) -> Word:
        """Spell a name of `typing` for use in `scope`. With `runs`, it will be evaluated."""
        home, name = self._home(name)
        word = self._imported(name, home, scope, runs) or self._import(name, home, scope)
        is_too_old = home in _FUTURE_MODULES and self._style.target < (3, 9)
        takes_no_subscript = is_too_old or name == "CoroutineType"
        return Word(word.text, evaluates=False) if takes_no_subscript else word

    def _home(self, name: str) -> tuple[str, str]:
        style = self._style
        if "." in name:
            home, _, name = name.rpartition(".")
            return home, name
        if name in _ABSTRACT and not style.uses_typing_aliases:
            return "collections.abc", name
        if name.endswith("ContextManager") and not (
            style.uses_typing_aliases or style.mentions(name)
        ):
            return "contextlib", f"Abstract{name}"
        is_backported = any(
            _source(binding) == "typing_extensions" and _imported_name(binding) in _NEW_IN_310
            for binding in self._imports
        )
        if name in _NEW_IN_310 and (style.target < (3, 10) or is_backported):
            return "typing_extensions", name
        # Before 3.10, only the backport's Protocol takes a ParamSpec.
        return "typing_extensions" if name == "Protocol" and style.target < (
            3,
            10,
        ) else "typing", name

    def _is_usable(self, name: str, scope: Scope) -> bool:
        bindings = self._scope.bindings[name]
        return (
            not _is_shadowed(name, scope)
            and all(binding in self._imports for binding in bindings)
            and len({_imported_name(binding) for binding in bindings}) == 1
            and is_bound_above(name, self._first_use, self._scope.module, for_checkers=True)
            and not self._is_overwritten(name)
        )

    def _runs(self, name: str) -> bool:
        return is_bound_above(name, self._first_use, self._scope.module)

    def _is_overwritten(self, name: str) -> bool:
        """Whether a later `import *`, or a submodule of this package, may take the name."""
        module = self._scope.module
        return module.index.is_taken_here(module.path, name)

    def _imported(self, name: str, home: str, scope: Scope, runs: bool) -> Word | None:
        for binding in self._imports:
            is_name = (
                isinstance(binding.statement, ast.ImportFrom) and _imported_name(binding) == name
            )
            is_other = _source(binding) != home and {_source(binding), home} & {*_OTHER_MODULES}
            if not is_name or is_other or not self._is_usable(binding.name, scope):
                continue
            if name == "Protocol" and home == "typing_extensions" != _source(binding):
                return None
            if self._runs(binding.name):
                too_old = _source(binding) == "collections.abc" and self._style.target < (3, 10)
                return Word(binding.name, evaluates=not too_old)
            if not runs or binding.name != name:
                return None if runs else Word(binding.name, evaluates=False)
            if not self._scope.module.index.is_free(self._scope.module.path, name):
                return None
            if binding not in self.promoted:
                self.promoted += self._scope.bindings[name]
            self.added_names[home].add(name)
            return Word(name)
        stars = self._scope.bindings.get("*", [])
        is_starred = home != "typing_extensions" and any(
            _source(star) == "typing" and star.statement in self._scope.body for star in stars[-1:]
        )
        is_there = is_starred and not scope.owner(name) and stars[-1].node.lineno < self._first_use
        return (
            Word(name)
            if is_there and name in typing.__all__ and home not in _OTHER_MODULES
            else None
        )

    def _import(self, name: str, home: str, scope: Scope) -> Word:
        homes = ("typing", home) if home in ("collections.abc", "typing") else (home,)
        from_imports = [b for b in self._imports if isinstance(b.statement, ast.ImportFrom)]
        for module in homes:
            alias = self._module_alias(module, scope)
            if alias and not any(_source(binding) in (module, home) for binding in from_imports):
                return Word(f"{alias}.{name}")
        if self._is_free(name, scope):
            self.added_names[home].add(name)
            return Word(name)
        module = "typing" if home == "collections.abc" else home
        if not (alias := self._module_alias(module, scope)):
            alias = self.added_modules.get(module, module)
            while module not in self.added_modules and not self._is_free(
                alias.partition(".")[0], scope
            ):
                alias = "_" + alias.replace(".", "_")
            self.added_modules[module] = alias
        return Word(f"{alias}.{name}")

    def _module_alias(self, module: str, scope: Scope) -> str | None:
        for binding in self._imports:
            node = binding.node
            if isinstance(binding.statement, ast.Import) and _source(binding) == module:
                if self._is_usable(binding.name, scope) and self._runs(binding.name):
                    return binding.name if isinstance(node, ast.alias) and node.asname else module
        return None

    def _is_free(self, name: str, scope: Scope) -> bool:
        module = self._scope.module
        if _is_shadowed(name, scope) or self._is_used(name):
            return False
        return module.index.is_free(module.path, name)

    def _is_used(self, name: str) -> bool:
        """Whether a new global of this name would replace, or be replaced by, something."""
        if name in self._scope.bindings:
            return True
        if not self._style.mentions(name):
            return False
        key = (Vocabulary, name)
        if key not in self._scope.memo:
            self._scope.memo[key] = any(
                tree.is_name(node, name) or (isinstance(node, ast.alias) and node.name == name)
                for node in usage.nodes_near(name, self._scope)
            )
        return bool(self._scope.memo[key])


def _source(binding: Binding) -> str | None:
    statement = binding.statement
    if isinstance(statement, ast.ImportFrom):
        return None if statement.level else statement.module
    return _imported_name(binding)


def _imported_name(binding: Binding) -> str | None:
    return binding.node.name if isinstance(binding.node, ast.alias) else None


def _is_shadowed(name: str, scope: Scope) -> bool:
    return any(name in outer.bindings for outer in scope.chain() if outer.parent)
