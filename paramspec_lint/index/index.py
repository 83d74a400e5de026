"""The questions that the analysis asks about the rest of the project.

The index notes each question, so that a cached result can be checked by asking them again.
"""

import functools
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, TypeVar

from paramspec_lint.index.applications import Application, Applications
from paramspec_lint.index.candidates import Candidates
from paramspec_lint.index.chains import DEFINED, Chain, last_word
from paramspec_lint.index.flows import Flows
from paramspec_lint.index.graphs import grouped, reachable
from paramspec_lint.index.imports import Imports, Origin, Symbol
from paramspec_lint.index.locating import Locator
from paramspec_lint.index.namespaces import Namespaces
from paramspec_lint.index.store import Store
from paramspec_lint.index.uses import Mention, Uses
from paramspec_lint.index.values import Meaning, Values
from paramspec_lint.project.extent import Extent
from paramspec_lint.source.disk import digest
from paramspec_lint.source.text import SourceText

_P = ParamSpec("_P")
_R = TypeVar("_R")
Question = tuple[Any, ...]
"""The name of a method of the index, and its arguments."""


def _question(
    method: Callable[Concatenate["Index", _P], _R],
) -> Callable[Concatenate["Index", _P], _R]:
    @functools.wraps(method)
    def ask(index: "Index", /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        question = (method.__name__, *args)
        index.asked.add(question)
        if question not in index.answers:
            index.answers[question] = method(index, *args, **kwargs)
        answer: _R = index.answers[question]
        return answer

    return ask


class Index:
    """Definitions go by the path of their file and their qualified name."""

    def __init__(self, store: Store, locator: Locator, files: Sequence[str]) -> None:
        self.store = store
        self.locator = locator
        self._files = files
        self._imports = Imports(store, locator, files, reads_installed=True)
        # Who uses what is asked of every module, and never needs to look at installed code.
        self._own_imports = Imports(store, locator, files, reads_installed=False)
        self._values = Values(store, self._own_imports)
        self._namespaces = Namespaces(store, locator, self._imports)
        self.asked: set[Question] = set()
        self.answers: dict[Question, Any] = {}
        self._digests: dict[Question, str] = {}

    @staticmethod
    def of(extent: Extent, store: Store) -> "Index":
        neighbours = frozenset(extent.indexed) - extent.files
        locator = Locator(extent.source_roots, extent.package_folders, neighbours)
        return Index(store, locator, extent.indexed)

    def with_source(self, path: str, source: SourceText) -> "Index":
        """The index as it would be with another text for one file, or with one more file."""
        files = sorted({*self._files, path})
        return Index(self.store.with_source(path, source), self.locator, files)

    def digest_of_answer(self, question: Question) -> str:
        if question not in self._digests:
            answer = getattr(self, question[0])(*question[1:])
            self._digests[question] = digest(ascii(answer).encode())[:16]
        return self._digests[question]

    @cached_property
    def _applications(self) -> Applications:
        return Applications(self.store, self._values, self._files)

    @cached_property
    def _uses(self) -> Uses:
        return Uses(self.store, self._own_imports, self._values, self._files)

    @cached_property
    def _flows(self) -> Flows:
        return Flows(
            self._values, self._uses, self._applications, self._candidates, self.subclasses
        )

    @cached_property
    def _direct_subclasses(self) -> dict[Symbol, list[Symbol]]:
        classes = (Symbol(p, name) for p in self._files for name in self.store.known(p)["bases"])
        return grouped((base, cls) for cls in classes for base in self._values.bases(cls))

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self.store, self._values, self._applications)

    @cached_property
    def _protocol_members(self) -> set[str]:
        bases = self._direct_subclasses.items()
        protocols = (
            cls for base, found in bases if base.name.endswith(".Protocol") for cls in found
        )
        return {name for cls in protocols for name in self._values.members(cls)}

    @cached_property
    def _assigned(self) -> set[str]:
        return {name for path in self._files for name in self.store.known(path)["assigned"]}

    @_question
    def content(self, path: str) -> str:
        return self.store.record(path).digest

    @_question
    def imported(self, importer: str, chain: Chain) -> Origin:
        return self._imports.imported(importer, chain)

    @_question
    def module(self, importer: str, dotted: str) -> Origin:
        return self._imports.module(importer, dotted)

    @_question
    def attribute_of_module(self, path: str, name: str) -> Origin:
        return self._imports.origin(Symbol(path, name))

    @_question
    def from_star_import(self, path: str, name: str) -> Origin:
        return self._imports.origin(self._imports.from_star(Symbol(path, name)))

    @_question
    def dotted_name(self, path: str) -> str:
        parts = os.path.relpath(os.path.splitext(path)[0], self.locator.top_folder(path))
        return ".".join(part for part in parts.split(os.sep) if part != "__init__")

    @_question
    def is_installed(self, path: str) -> bool:
        return self.locator.is_installed(path)

    @_question
    def is_read_by_checkers(self, path: str) -> bool:
        return not self.locator.is_installed(path) or self.locator.is_typed(path)

    @_question
    def is_class(self, path: str, name: str) -> bool:
        return self._values.is_class(Symbol(path, name))

    @_question
    def is_definition(self, path: str, name: str) -> bool:
        """Whether a global is bound only by `def` or `class`."""
        return self._imports.globals_of(path).get(name) == [(DEFINED + name,)]

    @_question
    def has_a_return(self, path: str, name: str) -> bool:
        """Whether a function is known to return a value on some path."""
        return name in self.store.known(path)["returns"]

    @_question
    def applications(self, path: str, name: str) -> list[Application]:
        return self._applications.of(Symbol(path, name))

    @_question
    def applications_of_variable(self, path: str, name: str) -> list[Application]:
        return self._applications.of_variable(Symbol(path, name))

    @_question
    def mentions(self, path: str, name: str) -> list[Mention]:
        symbol = Symbol(path, name)
        return self._uses.mentions(symbol, is_called=True) + self._uses.mentions(symbol, False)

    @_question
    def is_assigned(self, path: str, attribute: str) -> bool:
        """Whether the project or this file sets an attribute of that name from outside."""
        return attribute in self._assigned or attribute in self.store.known(path)["assigned"]

    @_question
    def rebound_by(self, path: str, name: str) -> list[Symbol]:
        return list(self._uses.rebound_by(Symbol(path, name)))

    @_question
    def mentions_of_targets(
        self, path: str, name: str, is_called: bool
    ) -> list[tuple[int, Mention]]:
        """Of the functions under a decorator, each with the number of its application."""
        found = self._applications.of(Symbol(path, name))
        targets = [(n, a.target) for n, a in enumerate(found) if not a.is_class]
        return [
            (n, mention)
            for n, target in targets
            for mention in self._uses.mentions(target, is_called)
        ]

    @_question
    def subclasses(self, path: str, name: str) -> list[Symbol]:
        return reachable(Symbol(path, name), lambda cls: self._direct_subclasses.get(cls, ()))[1:]

    @_question
    def overrides(self, path: str, cls: str, name: str) -> list[Symbol]:
        """The members of that name in all subclasses."""
        found = (
            other for other in self.subclasses(path, cls) if name in self._values.members(other)
        )
        return [Symbol(other.path, f"{other.name}.{name}") for other in found]

    @_question
    def is_inherited(self, path: str, cls: str, name: str) -> bool:
        bases = self._values.lineage(Symbol(path, cls))[1:]
        return any(name in self._values.members(base) for base in bases)

    @_question
    def may_stand_in(self, path: str, cls: str, name: str) -> bool:
        """Whether a method may override another, also as a mixin, or be that of a Protocol."""
        own = Symbol(path, cls)
        if self.is_inherited(path, cls, name) or name in self._protocol_members:
            return True
        heirs = (own, *self.subclasses(path, cls))
        mixed = {base for heir in heirs for base in self._values.lineage(heir)} - {*heirs}
        return any(name in self._values.members(base) for base in mixed) or any(
            map(self._has_unread_base, (*heirs, *mixed))
        )

    def _has_unread_base(self, cls: Symbol) -> bool:
        chains = self.store.known(cls.path)["bases"].get(cls.name, [])
        return any(
            last_word(chain[-1]) not in ("object", "ABC", "Generic", "Protocol")
            and not any(found.symbol.path for found in self._values.of(cls.path, chain))
            for chain in chains
        )

    @_question
    def is_free(self, path: str, name: str) -> bool:
        return self._namespaces.is_free(path, name)

    @_question
    def is_taken_here(self, path: str, name: str) -> bool:
        return self._namespaces.is_taken(Symbol(path, name))

    @_question
    def is_needed_elsewhere(self, path: str, name: str) -> bool:
        """Whether another module may import a global from this one."""
        if path in self._imports.star_importers and self._imports.may_export(path, name):
            return True
        return self._uses.is_imported_from(Symbol(path, name))

    @_question
    def may_be_half_imported(self, module: str, importer: str) -> bool:
        return self._namespaces.may_be_half_imported(module, importer)

    @_question
    def escapes(self, path: str, name: str) -> bool:
        """Whether the project may do more with a function than to call it.

        A wrapper is followed into the place of each function that it is put in.
        """
        return self._flows.escapes.leads_to_a_goal(Meaning(Symbol(path, name)))

    @_question
    def runs_in_a_function(self, path: str, name: str) -> bool:
        """Whether a function may apply a decorator at each call, also through other decorators."""
        return self._flows.runs_in_functions.leads_to_a_goal(Symbol(path, name))

    @_question
    def stub_beside(self, path: str) -> str | None:
        folder, name = os.path.split(f"{path}i")
        return f"{path}i" if self.locator.has(folder, name) else None

    @_question
    def candidates(self, path: str) -> list[str]:
        """What may be a site: all that is applied, and what is shaped like a decorator."""
        return self._candidates.in_file(path)

    @_question
    def may_decorate(self, path: str, name: str) -> bool:
        """False if a call of this function or class is sure to involve no decorator."""
        symbol = Symbol(path, name)
        return (
            self.locator.is_installed(path)
            or self._candidates.may_make_one(symbol)
            or self._candidates.may_decorate(symbol)
            or self._candidates.is_declared_to_give_a_function(symbol)
        )
