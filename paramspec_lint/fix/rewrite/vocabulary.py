"""How this file reaches the names of `typing`, and which imports a rewrite must add."""

import ast
import typing
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from paramspec_lint.analysis.code.scopes import Binding, Scope
from paramspec_lint.fix.rewrite.bound_names import is_bound_above
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.model.options import PARAM_SPEC_TARGET, LintRule

_ABSTRACT = frozenset(
    {
        *("Callable", "Awaitable", "Coroutine", "Iterable", "Iterator", "Generator"),
        *("AsyncIterable", "AsyncIterator", "AsyncGenerator"),
    }
)
_NEW_IN_310 = ("ParamSpec", "Concatenate")
BACKPORT = "typing_extensions"
TYPING_MODULES = ("typing", BACKPORT, "collections.abc", "contextlib")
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
        self.written: list[str] = []
        """The new types and classes, whose names must stay imported."""
        self.evaluated: set[str] = set()
        """The names in the new annotations and casts that Python evaluates."""
        self.annotating: set[str] = set()
        """Those that it evaluates in annotations alone, where the linter takes it not to."""
        self._needed_to_run: set[str] = set()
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

    @cached_property
    def may_guard_words(self) -> bool:
        """Whether a word may be there only for checkers, unless it is asked for with `runs`."""
        has_guarded = not all(self._runs(binding.name) for binding in self._imports)
        return has_guarded or self._style.enforces(LintRule.GUARDED_IMPORTS)

    def word(self, name: str, scope: Scope, runs: bool = False) -> Word:
        """Spell a name of `typing` for use in `scope`. With `runs`, it will be evaluated."""
        home, name = self._home(name)
        if runs:
            self._needed_to_run.add(home)
        word = self._imported(name, home, scope, runs) or self._import(name, home, scope)
        if home in _FUTURE_MODULES and self._style.target < (3, 9):
            return Word(word.text, evaluates=False)
        if name == "CoroutineType" or (home == BACKPORT and self._style.lacks_param_spec):
            return Word(word.text, evaluates=False)
        return word

    def is_for_checkers(self, module: str) -> bool:
        """Whether the new imports from a module belong under `if TYPE_CHECKING:`."""
        if module == BACKPORT:
            return self._style.lacks_param_spec
        is_needed = module in self._needed_to_run or self.annotating & self._new_names(module)
        return self.linter_wants_guarded(module) and not is_needed

    def linter_wants_guarded(self, module: str) -> bool:
        if module in ("typing", BACKPORT) or not self._style.enforces(LintRule.GUARDED_IMPORTS):
            return False
        if any(_source(each) == module and self._runs(each.name) for each in self._imports):
            return False
        return self.evaluated.isdisjoint(self._new_names(module))

    def _new_names(self, module: str) -> set[str]:
        alias = self.added_modules.get(module, "").partition(".")[0]
        return {alias, *self.added_names.get(module, ())}

    def _home(self, name: str) -> tuple[str, str]:
        style = self._style
        is_old = style.target < PARAM_SPEC_TARGET
        if "." in name:
            home, _, name = name.rpartition(".")
            return home, name
        # Early releases of 3.9 refuse a ParamSpec in the `Callable` of `collections.abc`.
        if name == "Callable" and is_old:
            return "typing", name
        if name in _ABSTRACT and not style.uses_typing_aliases:
            return "collections.abc", name
        if name.endswith("ContextManager"):
            if not (style.uses_typing_aliases or style.has_in_code(name)):
                return "contextlib", f"Abstract{name}"
        if name in _NEW_IN_310 and (is_old or style.imports_backport):
            return BACKPORT, name
        # Before 3.10, only the backport's Protocol takes a ParamSpec.
        if name == "Protocol" and is_old and not style.lacks_param_spec:
            return BACKPORT, name
        return "typing", name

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
        """Return the word for a name that the file imports already, if that import will do."""
        binding = next((b for b in self._imports if self._provides(b, name, home, scope)), None)
        if binding is None:
            return Word(name) if self._is_star_imported(name, home, scope) else None
        if name == "Protocol" and home == BACKPORT != _source(binding):
            return None
        if self._runs(binding.name):
            is_too_old = _source(binding) == "collections.abc" and self._style.target < (3, 10)
            return Word(binding.name, evaluates=not is_too_old)
        if not runs:
            return Word(binding.name, evaluates=False)
        module = self._scope.module
        if binding.name != name or not module.index.is_free(module.path, name):
            return None
        if binding not in self.promoted:
            self.promoted += self._scope.bindings[name]
        self.added_names[home].add(name)
        return Word(name)

    def _provides(self, binding: Binding, name: str, home: str, scope: Scope) -> bool:
        if not isinstance(binding.statement, ast.ImportFrom) or _imported_name(binding) != name:
            return False
        is_namesake = _source(binding) != home and {_source(binding), home} & {*_OTHER_MODULES}
        return not is_namesake and self._is_usable(binding.name, scope)

    def _is_star_imported(self, name: str, home: str, scope: Scope) -> bool:
        if home in (BACKPORT, *_OTHER_MODULES) or name not in typing.__all__ or scope.owner(name):
            return False
        return any(
            _source(star) == "typing"
            and star.statement in self._scope.body
            and star.node.lineno < self._first_use
            for star in self._scope.bindings.get("*", [])[-1:]
        )

    def _import(self, name: str, home: str, scope: Scope) -> Word:
        has_alias = home == "collections.abc" and not self._style.shuns_typing_aliases
        homes = ("typing", home) if has_alias else (home,)
        from_imports = [b for b in self._imports if isinstance(b.statement, ast.ImportFrom)]
        whole = dict(self._style.options.whole_imports)
        for module in homes:
            alias = self._module_alias(module, scope)
            if alias and not any(_source(binding) in (module, home) for binding in from_imports):
                return Word(f"{alias}.{name}")
        if home not in whole and self._is_free(name, scope):
            self.added_names[home].add(name)
            return Word(name)
        module = "typing" if home == "collections.abc" else home
        alias = self._module_alias(module, scope) or self.added_modules.get(module)
        if not alias:
            alias = whole.get(module, module)
            while not self._is_free(alias.partition(".")[0], scope):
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
        return not _is_shadowed(name, scope) and self._style.is_unused(name)


def _source(binding: Binding) -> str | None:
    statement = binding.statement
    if isinstance(statement, ast.ImportFrom):
        return None if statement.level else statement.module
    return _imported_name(binding)


def _imported_name(binding: Binding) -> str | None:
    return binding.node.name if isinstance(binding.node, ast.alias) else None


def _is_shadowed(name: str, scope: Scope) -> bool:
    return any(name in outer.bindings for outer in scope.chain() if outer.parent)
