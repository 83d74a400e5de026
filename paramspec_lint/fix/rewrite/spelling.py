"""Write a type term as this file would, quoting what could fail when it is evaluated."""

import ast
import builtins
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from paramspec_lint.analysis.code import annotations, imports
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning import hazards
from paramspec_lint.fix.rewrite.bound_names import is_bound_above
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.fix.rewrite.vocabulary import Vocabulary
from paramspec_lint.index.imports import Symbol
from paramspec_lint.model import types
from paramspec_lint.model.options import LintRule
from paramspec_lint.model.types import NONE, Local, Standard, Type, Variable, Written

_ALIASES = {
    "list": "List",
    "dict": "Dict",
    "tuple": "Tuple",
    "set": "Set",
    "frozenset": "FrozenSet",
}


@dataclass
class _Attempt:
    scope: Scope
    quotes_parts: bool
    """Quote each name that is not there yet, as in `Callable[_P, "Later"]`."""
    needs_quotes: bool = False


@dataclass(frozen=True)
class Speller:
    style: Style
    vocabulary: Vocabulary
    names: Mapping[Type, str]
    """Of the type variables, and of a Protocol, that the rewrite declares."""
    line: int
    """Globals that are bound above this line exist when the text is evaluated."""
    site: Kind | None = None
    """Its hazards are asked for last, since finding them may parse much of the project."""
    has_brackets: bool = False
    """Whether type variables are declared as in PEP 695."""

    def annotation(self, term: Type, scope: Scope, quoted: bool = False) -> str:
        if self.style.postponed:
            return self.lazily(term, scope)
        is_repeated = not _is_plain_name(term) and self._is_repeated(scope)
        is_overlooked = self.style.options.linter_postpones
        return self._evaluated(term, scope, quoted or is_repeated, is_overlooked)

    def bound(self, term: Type, scope: Scope) -> str:
        return self._evaluated(term, scope, quoted=False)

    def cast_target(self, term: Type, scope: Scope, in_string: str) -> str:
        """`in_string` is the text of the f-string that the cast stands in, if any."""
        wants_quotes = self.style.enforces(LintRule.QUOTED_CASTS)
        if in_string and wants_quotes and not {'"', "'"} <= set(in_string):
            return self.style.quoted(self.lazily(term, scope), beside=in_string)
        is_repeated = isinstance(term, Standard) and bool(term.args) and self._is_repeated(scope)
        return self._evaluated(term, scope, not in_string and (wants_quotes or is_repeated))

    def _is_repeated(self, scope: Scope) -> bool:
        """Whether what is evaluated in this scope is evaluated again and again."""
        if not (self.site and any(outer.is_function for outer in scope.chain())):
            return False
        return hazards.runs_at_each_call(self.site.scope)

    def _is_resolved(self) -> bool:
        """Whether even a quoted name may be looked up when the program runs."""
        return self.site is not None and hazards.are_resolved(self.site.claims)

    def lazily(self, term: Type, scope: Scope) -> str:
        """For a place that is never evaluated."""
        text = self._spell(term, _Attempt(scope, quotes_parts=False))
        self.vocabulary.written.append(text)
        return text

    def brackets(self, variables: Iterable[Variable], scope: Scope) -> str:
        """Return a PEP 695 parameter list, or nothing if none is needed."""
        if not self.has_brackets:
            return ""
        entries = []
        for variable in variables:
            entry = self.lazily(variable, scope)
            if variable.is_param_spec:
                entry = f"**{entry}"
            elif variable.bound:
                entry += f": {self.lazily(variable.bound, scope)}"
            entries.append(entry)
        return f"[{', '.join(entries)}]" if entries else ""

    def runtime_word(self, name: str, scope: Scope) -> str:
        return self.vocabulary.word(name, scope, runs=True).text

    def _evaluated(
        self, term: Type, scope: Scope, quoted: bool, is_overlooked: bool = False
    ) -> str:
        """`is_overlooked` if the linter does not count this as a use at run time."""
        attempt = _Attempt(scope, quotes_parts=True)
        text = self._spell(term, attempt)
        if quoted or attempt.needs_quotes:
            return self.style.quoted(self.lazily(term, scope))
        words = self.vocabulary.annotating if is_overlooked else self.vocabulary.evaluated
        words.update(re.findall(r"\w+", text))
        self.vocabulary.written.append(text)
        return text

    def _spell(self, term: Type, attempt: _Attempt) -> str:
        if isinstance(term, Variable):
            name = self.names.get(term, term.name)
            attempt.needs_quotes |= term.declared and not self._evaluates(name)
            attempt.needs_quotes |= term.is_param_spec and self.style.lacks_param_spec
            return name
        if term in self.names:
            return self.names[term]
        if isinstance(term, Written):
            return self._written(term, attempt)
        if term.written and term.args and term.name != "[]":
            return self._written(term.written, attempt)
        if term.name == "|":
            return self._union(term, attempt)
        args = ", ".join(self._spell(argument, attempt) for argument in term.args)
        if term.name == "[]":
            return f"[{args}]"
        if term.name in (".args", ".kwargs"):
            return args + term.name
        return self._head(term, attempt) + (f"[{args}]" if args else "")

    def _head(self, term: Standard, attempt: _Attempt) -> str:
        name = term.name
        if isinstance(term, Local):
            # Older Pythons refuse `...` and `Concatenate` as a class's arguments.
            is_plain = isinstance(term.args[0], Variable) and self.style.target >= (3, 10)
            attempt.needs_quotes |= not (term.is_defined and is_plain)
            return name
        if name in ("None", "..."):
            return name
        is_hidden = any(name in scope.bindings for scope in attempt.scope.chain())
        if name in _ALIASES:
            if not (is_hidden or self.style.prefers_list_alias):
                return name
            name = _ALIASES[name]
        elif name in annotations.SIMPLE_BUILTINS:
            return self.runtime_word("Any", attempt.scope) if is_hidden else name
        # `Any` ends up on wrappers, whose annotations other libraries evaluate.
        # It and `FunctionType` also stand in f-strings, which may have no room for quotes.
        always_runs = term in (types.ANY, types.FUNCTION_TYPE)
        runs = always_runs or (self.vocabulary.may_guard_words and self._is_resolved())
        word = self.vocabulary.word(name, attempt.scope, runs=runs)
        attempt.needs_quotes |= not word.evaluates
        return word.text

    def _union(self, term: Standard, attempt: _Attempt) -> str:
        if self.style.uses_bars:
            inner = _Attempt(attempt.scope, quotes_parts=False)
            text = " | ".join(self._spell(member, inner) for member in term.args)
            attempt.needs_quotes |= inner.needs_quotes or self.style.target < (3, 10)
            return text
        others = [member for member in term.args if member != NONE]
        if len(others) == 1:
            return self._spell(types.generic("Optional", *others), attempt)
        return self._spell(types.generic("Union", *term.args), attempt)

    def _written(self, term: Written, attempt: _Attempt) -> str:
        names = [*term.names, *(variable.name.partition(".")[0] for variable in term.variables)]
        is_simple = not any(character in term.text for character in "[|.")
        if any(map(self._is_only_for_checkers, names)) and self._is_resolved():
            return self.runtime_word("Any", attempt.scope)
        dotted = re.findall(r"(?<![\w.'\"])[^\W\d]\w*(?:\.\w+)+", term.text)
        if all(map(self._evaluates, (*names, *dotted))) and (is_simple or not term.lazy):
            return term.text
        if attempt.quotes_parts and is_simple:
            return self.style.quoted(term.text)
        attempt.needs_quotes = True
        return term.text

    def _is_only_for_checkers(self, name: str) -> bool:
        module = self.style.module
        bindings = module.scope.bindings.get(name, [])
        return bool(bindings) and all(module.only_for_checkers(b.statement) for b in bindings)

    def _evaluates(self, dotted: str) -> bool:
        """Whether a name is sure to be there when the module has run as far as the site."""
        module, (name, *attributes) = self.style.module, dotted.split(".")
        if name not in module.scope.bindings:
            return hasattr(builtins, name) or name in self.style.type_parameter_names
        if not is_bound_above(name, self.line, module):
            return False
        if not attributes:
            return True
        holder = imports.imported(ast.Name(name, ast.Load()), module.scope)
        if not isinstance(holder, Symbol) or holder.name or module.index.is_installed(holder.path):
            return True
        # A submodule may not have been imported yet, and a module in a circle only in part.
        return len(attributes) == 1 and not module.index.may_be_half_imported(
            holder.path, module.path
        )


def _is_plain_name(term: Type) -> bool:
    """Return True for `Any`, `None` and the like, which leave a tracer nothing to follow."""
    return isinstance(term, Standard) and not term.args
