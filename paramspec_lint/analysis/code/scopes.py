"""Which names a module, class or function binds, and where they are used."""

from __future__ import annotations

import ast
import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, wraps
from typing import Any, Protocol, TypeVar

from paramspec_lint.analysis.code.bindings import BindingIn, bindings_of
from paramspec_lint.index.index import Index
from paramspec_lint.source import tree
from paramspec_lint.source.text import SourceText, last_line

_T = TypeVar("_T")
ScopeNode = ast.Module | tree.Definition | ast.Lambda
_BINDING_NOTHING = frozenset({ast.Expr, ast.If, ast.Return, ast.Assert, ast.Raise, ast.Pass})
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Loader(Protocol):
    """The modules that one analysis reaches."""

    index: Index

    @property
    def home(self) -> Module:
        """The one that is analysed, where every type that is found must make sense."""

    def load(self, path: str) -> Module | None: ...


class Module:
    project: Loader

    def __init__(self, source: SourceText, node: ast.Module, path: str) -> None:
        self.source = source
        self.node = node
        self.path = path
        self.scope = Scope(node, None, self)
        self.scopes: dict[ast.AST, Scope] = {node: self.scope}

    @property
    def index(self) -> Index:
        return self.project.index

    @property
    def is_home(self) -> bool:
        return self is self.project.home

    def find(self, qualified_name: str) -> Scope | None:
        """Of several definitions with one name, the last."""
        return next(reversed(self.find_all(qualified_name)), None)

    def find_all(self, qualified_name: str) -> list[Scope]:
        found = [self.scope]
        for name in qualified_name.split("."):
            bindings = (b for scope in found for b in scope.bindings.get(name, ()))
            found = [b.scope.child(b.node) for b in bindings if isinstance(b.node, tree.Definition)]
        return found

    def top_statement(self, node: ast.AST) -> ast.stmt:
        """The statement of the module's own body that holds a node."""
        return self.node.body[bisect.bisect_left(self.node.body, position(node), key=_end)]

    @cached_property
    def _guarded(self) -> tuple[set[ast.AST], set[ast.AST]]:
        guards = [
            node
            for node in self.scope.statements
            if isinstance(node, ast.If) and tree.is_type_checking(node.test)
        ]
        return (
            {inner for guard in guards for inner in tree.statements(guard.body)},
            {inner for guard in guards for inner in tree.statements(guard.orelse)},
        )

    @cached_property
    def reassigned(self) -> set[str]:
        """The names that a function may declare `global`."""
        lists = re.findall(r"^\s+global\s+([\w, ]+)", self.source.text, re.MULTILINE)
        return {name.strip() for names in lists for name in names.split(",")}

    def only_for_checkers(self, statement: ast.AST) -> bool:
        return statement in self._guarded[0]

    def hidden_from_checkers(self, statement: ast.AST) -> bool:
        return statement in self._guarded[1]


class Scope:
    def __init__(self, node: ScopeNode, parent: Scope | None, module: Module) -> None:
        self.node = node
        self.parent = parent
        self.module = module
        self.memo: dict[object, Any] = {}
        self._owners: dict[str, Scope | None] = {}
        self.is_class = type(node) is ast.ClassDef
        self.is_function = parent is not None and not self.is_class
        self.name: str = getattr(node, "name", "<lambda>")
        self.decorators: list[ast.expr] = getattr(node, "decorator_list", [])

    @cached_property
    def qualified_name(self) -> str:
        if self.parent and self.parent.parent:
            return f"{self.parent.qualified_name}.{self.name}"
        return self.name if self.parent else ""

    @property
    def definition(self) -> tree.Definition | ast.Lambda:
        assert not isinstance(self.node, ast.Module)
        return self.node

    @property
    def arguments(self) -> ast.arguments:
        assert isinstance(self.node, tree.Function | ast.Lambda)
        return self.node.args

    @property
    def return_annotation(self) -> ast.expr | None:
        return getattr(self.node, "returns", None)

    @property
    def outer(self) -> Scope:
        """Where this definition's decorators and annotations are evaluated."""
        return self.parent or self

    @cached_property
    def body(self) -> list[ast.stmt]:
        if isinstance(self.node, ast.Lambda):
            return [ast.copy_location(ast.Return(self.node.body), self.node.body)]
        return self.node.body

    @cached_property
    def statements(self) -> list[ast.AST]:
        return tree.statements(self.body)

    @cached_property
    def return_values(self) -> list[ast.expr]:
        """Of every `return` that has one, whether or not it can be reached."""
        return [n.value for n in self.statements if isinstance(n, ast.Return) and n.value]

    @cached_property
    def returned(self) -> list[ast.expr]:
        """The same, with each branch of a conditional expression apart."""
        return [branch for value in self.return_values for branch in tree.branches(value)]

    @cached_property
    def is_generator(self) -> bool:
        return self.mentions("yield") and bool(self.nodes(ast.Yield) or self.nodes(ast.YieldFrom))

    @property
    def is_suspended(self) -> bool:
        """Whether a call of it only makes a coroutine or a generator."""
        return isinstance(self.node, ast.AsyncFunctionDef) or self.is_generator

    @cached_property
    def has_closures(self) -> bool:
        return self.mentions("lambda") or any(
            isinstance(n, tree.Definition) for n in self.statements
        )

    @cached_property
    def receiver(self) -> ast.arg | None:
        """The `self` or `cls` of a method."""
        if not (self.is_function and self.outer.is_class) or self.has_decorator("staticmethod"):
            return None
        # A decorator for a class's own methods is a plain function in its body.
        if self.name in self.outer.decorator_names and not self.outer.outer.owner(self.name):
            return None
        return next(iter(tree.positional(self.arguments)), None)

    @cached_property
    def decorator_names(self) -> set[str]:
        """The plain names after `@` in this scope's own body."""
        lists = (getattr(node, "decorator_list", ()) for node in self.statements)
        named = (getattr(node, "func", node) for decorators in lists for node in decorators)
        return {node.id for node in named if isinstance(node, ast.Name)}

    def mentions(self, text: str) -> bool:
        """Whether the text of a definition holds a string: far quicker than a walk."""
        source, node = self.module.source, self.definition
        start, end = source.line_start(node.lineno), source.line_start(last_line(node) + 1)
        return source.text.find(text, start, end) >= 0

    def has_decorator(self, *names: str) -> bool:
        return any(tree.last_name(decorator) in names for decorator in self.decorators)

    def chain(self) -> Iterator[Scope]:
        """This scope and those around it, from the inside out."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def child(self, node: tree.Definition | ast.Lambda) -> Scope:
        if node not in self.module.scopes:
            self.module.scopes[node] = Scope(node, self, self.module)
        return self.module.scopes[node]

    @cached_property
    def definitions(self) -> list[Scope]:
        """Every `def` and `class` below this scope, outer ones first."""
        found: list[Scope] = []
        for node in self.statements:
            if isinstance(node, tree.Definition):
                child = self.child(node)
                found += (child, *child.definitions)
        return found

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        """Every node that runs in this scope, with the node that holds it."""
        found: dict[ast.AST, ast.AST] = dict.fromkeys(self.body, self.node)
        stack: list[ast.AST] = list(self.body)
        while stack:
            node = stack.pop()
            for child in _evaluated_children(node):
                found[child] = node
                stack.append(child)
        return found

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while (node := self.parents.get(node, self.node)) is not self.node:
            yield node

    def all_ancestors(self, nodes: Iterable[ast.AST]) -> list[ast.AST]:
        """Each once, however many of the nodes it holds."""
        found: dict[ast.AST, None] = {}
        for node in nodes:
            new = itertools.takewhile(lambda holder: holder not in found, self.ancestors(node))
            found.update(dict.fromkeys(new))
        return list(found)

    def statement_of(self, node: ast.AST) -> ast.stmt | None:
        return next(
            (n for n in itertools.chain([node], self.ancestors(node)) if isinstance(n, ast.stmt)),
            None,
        )

    def nodes(self, kind: type[_T]) -> list[_T]:
        """This scope's own nodes of one class, in source order."""
        if kind not in self.memo:
            found = [node for node in self.parents if isinstance(node, kind)]
            self.memo[kind] = sorted(found, key=position)
        nodes: list[_T] = self.memo[kind]
        return nodes

    @property
    def conditions(self) -> list[ast.expr]:
        return [node.test for node in self.nodes(ast.If)] + [n.test for n in self.nodes(ast.IfExp)]

    @cached_property
    def family(self) -> list[Scope]:
        """This scope and all those inside it, lambdas included."""
        inner = [node for node in self.parents if isinstance(node, tree.Definition | ast.Lambda)]
        inner.sort(key=position)
        return [self, *(scope for node in inner for scope in self.child(node).family)]

    @cached_property
    def _loads(self) -> dict[str, list[ast.Name]]:
        found = defaultdict(list)
        for node in self.nodes(ast.Name):
            if isinstance(node.ctx, ast.Load):
                found[node.id].append(node)
        return found

    def uses(self, name: str) -> list[tuple[ast.Name, Scope]]:
        """Every read of this scope's variable, also from the scopes inside it."""
        return [
            (node, scope)
            for scope in self.family
            for node in scope._loads.get(name, ())
            if scope.owner(name) is self and not scope.is_comprehension_variable(node)
        ]

    @cached_property
    def _comprehension_variables(self) -> set[str]:
        loops = self.nodes(ast.comprehension) if self.is_function else ()
        return {name for loop in loops for name in tree.names_in(loop.target)}

    def is_comprehension_variable(self, node: ast.Name) -> bool:
        return node.id in self._comprehension_variables and any(
            node.id in tree.names_in(generator.target)
            for holder in self.ancestors(node)
            if isinstance(holder, _COMPREHENSIONS)
            for generator in holder.generators
        )

    @cached_property
    def _declared(self) -> dict[str, ast.Global | ast.Nonlocal]:
        return {
            name: node
            for node in self.statements
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        found: dict[str, list[Binding]] = {}
        for binding in self._all_bindings():
            found.setdefault(binding.name, []).append(binding)
        return found

    def _all_bindings(self) -> Iterator[Binding]:
        if self.is_function:
            for arg in tree.all_parameters(self.arguments):
                yield BindingIn(arg.arg, arg, self.node, self, annotation=arg.annotation)
        for statement in self.statements:
            if type(statement) not in _BINDING_NOTHING:
                yield from bindings_of(statement, self)
        if self.is_function and self.mentions(":="):
            for walrus in self.nodes(ast.NamedExpr):
                holder = self.statement_of(walrus) or self.node
                yield BindingIn(walrus.target.id, walrus.target, holder, self, walrus.value)

    def owner(self, name: str) -> Scope | None:
        """The scope whose variable a name means here; None for a builtin or an unknown name."""
        if name not in self._owners:
            self._owners[name] = self._find_owner(name)
        return self._owners[name]

    def _find_owner(self, name: str) -> Scope | None:
        for scope in self.chain():
            if scope.is_class and scope is not self:
                continue
            declared = scope._declared.get(name) if scope.parent else None
            if isinstance(declared, ast.Global):
                return self.module.scope
            if not declared and name in scope.bindings:
                return scope
        return None

    def all_bindings_of(self, name: str) -> list[Binding]:
        """Those made here, and those made from inside through `nonlocal`."""
        inner = self.family[1:] if self.is_function else []
        return self.bindings.get(name, []) + [
            binding
            for scope in inner
            if name in scope._declared and scope.owner(name) is self
            for binding in scope.bindings.get(name, ())
        ]


Binding = BindingIn[Scope]
Use = tuple[ast.expr, Scope]
"""An expression, and the scope that it stands in."""


def position(node: object) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _end(node: ast.stmt) -> tuple[int, int]:
    return last_line(node), node.end_col_offset or 0


def once_per_scope(compute: Callable[[Scope], _T]) -> Callable[[Scope], _T | None]:
    """Remember an answer on its scope. A question that leads back to itself gets None."""

    @wraps(compute)
    def remembered(scope: Scope) -> _T | None:
        if compute not in scope.memo:
            scope.memo[compute] = None
            scope.memo[compute] = compute(scope)
        answer: _T | None = scope.memo[compute]
        return answer

    return remembered


def _evaluated_children(node: ast.AST) -> Sequence[ast.AST]:
    if not isinstance(node, _SCOPES):
        return tree.children(node)
    if isinstance(node, ast.ClassDef):
        return (*node.decorator_list, *node.bases, *node.keywords)
    assert isinstance(node, tree.Function | ast.Lambda)
    defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
    return (*getattr(node, "decorator_list", ()), *defaults)
