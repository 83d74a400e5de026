"""Write a decorator as a few lines of source, for the analysis to read in place of its module."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mypy import nodes
from mypy.nodes import Expression, MypyFile
from mypy.util import correct_relative_import

from paramspec_lint.plugin.functions import Application, blocks_of
from paramspec_lint.plugin.restoring.memory import HOME, Question
from paramspec_lint.project.locations import is_standard_library

_UNKNOWN = "_unknown_"
_SOME_TEXT = "f'{_unknown_}'"
"""For text that names no keyword or mode, so that uses which differ only in it share an answer."""
_WRAPPED = nodes.NameExpr("_wrapped_")
_FUNCTION = "def _function_(*args, **kwargs): ..."
_BRACKETS = {nodes.TupleExpr: "({})", nodes.ListExpr: "[{}]", nodes.SetExpr: "{{{}}}"}
_STARS = {nodes.ARG_STAR: "*", nodes.ARG_STAR2: "**"}


class _Import(NamedTuple):
    module: str
    statement: str
    """With the module's absolute name."""


class Questions:
    """About the decorators of one module. Equal uses in other modules give equal questions."""

    def __init__(self, tree: MypyFile, modules: Mapping[str, MypyFile]) -> None:
        self._tree, self._statements, self._modules = tree, tree.defs, modules
        self._imports: dict[str, set[_Import]] = defaultdict(set)
        self._imported_in_functions: set[str] = set()
        for statement in tree.imports:
            for name, found in _imports(statement, tree):
                self._imports[name].add(found)
                if not statement.is_top_level:
                    self._imported_in_functions.add(name)
        self._assigned = set(_assigned(tree.defs))
        self._needed: set[_Import] = set()
        self.about = functools.cache(self._about)

    def are_about(self, tree: MypyFile) -> bool:
        # The daemon keeps the module's node across edits, and replaces this list.
        return tree.defs is self._statements

    def _about(
        self, decorator: Expression, is_method: bool, in_full: bool, by: Application | None
    ) -> Question:
        """Unless `in_full`, the arguments of a factory are left out, as few depend on them."""
        self._needed.clear()
        helper, use = self._use(decorator, in_full, by)
        lines = [use, _FUNCTION]
        if is_method:
            lines = ["class _Class_:", f" {use}", f" {_FUNCTION}"]
        needed = sorted(self._needed)
        packages = (self._modules.get(each.module.partition(".")[0]) for each in needed)
        roots = (root_of(tree) for tree in (self._tree, *packages) if tree)
        is_home_read = any(each.module == HOME for each in needed)
        return Question(
            "\n".join([*(each.statement for each in needed), helper, *lines, ""]),
            os.path.realpath(self._tree.path) if is_home_read else "",
            tuple(dict.fromkeys(filter(None, roots))),
        )

    def _use(self, decorator: Expression, in_full: bool, by: Application | None) -> tuple[str, str]:
        """Return the `@` line, after the helper that it needs if a call passes more than `f`."""
        if by is None or by.call.arg_kinds == [nodes.ARG_POS]:
            return "", f"@{self._source(decorator, in_full)}"
        call, position = by
        arguments = [*call.args[:position], _WRAPPED, *call.args[position + 1 :]]
        call = nodes.CallExpr(decorator, arguments, call.arg_kinds, call.arg_names)
        return f"def _decorator_(_wrapped_): return {self._source(call, in_full)}", "@_decorator_"

    def _source(self, node: Expression, in_full: bool) -> str:
        match node:
            case nodes.NameExpr() if node is _WRAPPED:
                return node.name
            case nodes.NameExpr():
                return self._name(node)
            case nodes.MemberExpr(expr=holder, name=name):
                return f"{self._source(holder, in_full)}.{name}"
            case nodes.CallExpr(callee=callee):
                values = [self._argument(each, in_full) for each in node.args]
                if getattr(callee, "fullname", "") == "functools.partial" and node.args:
                    values[0] = self._source(node.args[0], in_full)
                arguments = map(_passed, node.arg_kinds, node.arg_names, values)
                return f"{self._source(callee, in_full)}({', '.join(arguments)})"
        return _UNKNOWN

    def _argument(self, node: Expression, in_full: bool) -> str:
        if node is _WRAPPED:
            return _WRAPPED.name
        if not in_full:
            return _UNKNOWN
        match node:
            case nodes.NameExpr(name="None" | "True" | "False" as name):
                return name
            case nodes.StrExpr(value=text) if text and not text.isidentifier():
                return _SOME_TEXT
            case nodes.StrExpr() | nodes.IntExpr():
                return ascii(node.value)
            case nodes.TupleExpr() | nodes.ListExpr() | nodes.SetExpr():
                items = "".join(f"{self._argument(item, True)}, " for item in node.items)
                return _BRACKETS[type(node)].format(items)
            case nodes.DictExpr():
                return f"{{{', '.join(self._entry(*each) for each in node.items)}}}"
            case nodes.RefExpr() if _is_a_global_or_member(node):
                return self._source(node, True)
        return _UNKNOWN

    def _entry(self, key: Expression | None, value: Expression) -> str:
        if key is None:
            return f"**{self._argument(value, True)}"
        return f"{self._argument(key, True)}: {self._argument(value, True)}"

    def _name(self, node: nodes.NameExpr) -> str:
        name, prefix = node.name.rstrip("'"), f"{self._tree.fullname}."
        imports = self._imports.get(name, set())
        # mypy knows an import that it cannot follow as a variable of the importing scope.
        is_import = isinstance(node.node, MypyFile) or getattr(
            node.node, "is_suppressed_import", False
        )
        if node.kind == nodes.MDEF and node.fullname.startswith(prefix) and not imports:
            name = node.fullname.removeprefix(prefix)  # A decorator in the body of the same class.
        elif node.kind != nodes.GDEF and not (is_import and name in self._imported_in_functions):
            return _UNKNOWN
        if len(imports) == 1 and name not in self._assigned:
            self._needed |= imports
        elif name in self._imported_in_functions or "@" in name:
            return _UNKNOWN
        else:
            # The module has more to say of the name than one import, so it has to be read.
            self._needed.add(_Import(HOME, f"from {HOME} import {name.partition('.')[0]}"))
        return name


def _is_a_global_or_member(node: nodes.RefExpr) -> bool:
    """Return False for an enum's member or an object's attribute, whose value is not followed."""
    match node:
        case nodes.MemberExpr(node=None, expr=nodes.RefExpr(node=nodes.TypeInfo() as holder)):
            return not holder.is_enum
    return node.node is not None


def _passed(kind: nodes.ArgKind, name: str | None, value: str) -> str:
    if name:
        return f"{name}={value}"
    return _STARS.get(kind, "") + value


def _imports(statement: nodes.ImportBase, tree: MypyFile) -> Iterator[tuple[str, _Import]]:
    match statement:
        case nodes.Import(ids=modules):
            for module, alias in modules:
                top = module.partition(".")[0]
                if alias:
                    yield alias, _Import(top, f"import {module} as {alias}")
                else:
                    yield top, _Import(top, f"import {top}")
        case nodes.ImportFrom(id=written, relative=level, names=names):
            is_package = tree.is_package_init_file()
            module, is_found = correct_relative_import(tree.fullname, level, written, is_package)
            if not is_found:
                return
            for name, alias in names:
                bound = alias or name
                yield bound, _Import(module, f"from {module} import {name} as {bound}")


def _assigned(statements: list[nodes.Statement]) -> Iterator[str]:
    for node in statements:
        match node:
            case nodes.AssignmentStmt(lvalues=values):
                targets = (item for value in values for item in getattr(value, "items", [value]))
                yield from (each.name for each in targets if isinstance(each, nodes.NameExpr))
            case nodes.FuncDef() | nodes.Decorator() | nodes.ClassDef():
                yield node.name
            case _:
                for block in blocks_of(node):
                    yield from _assigned(block.body)


def root_of(tree: MypyFile) -> str | None:
    """Return the folder in which mypy found a module's top package."""
    if is_standard_library(tree.path):
        return None
    root = os.path.abspath(tree.path)
    for _ in range(tree.fullname.count(".") + 1 + tree.is_package_init_file()):
        root = os.path.dirname(root)
    return real(root)


@functools.cache
def real(path: str) -> str:
    return os.path.realpath(path)
