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
_WRAPPED = nodes.NameExpr("_wrapped_")
_FUNCTION = "def _function_(*args, **kwargs): ..."
_BRACKETS = {nodes.TupleExpr: "({})", nodes.ListExpr: "[{}]", nodes.SetExpr: "{{{}}}"}
_CONSTANTS = (nodes.StrExpr, nodes.IntExpr)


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
        helper = []
        if by and by.call.arg_kinds != [nodes.ARG_POS]:
            call, position = by
            arguments = [*call.args[:position], _WRAPPED, *call.args[position + 1 :]]
            call = nodes.CallExpr(decorator, arguments, call.arg_kinds, call.arg_names)
            helper = [f"def _decorator_(_wrapped_): return {self._source(call, in_full)}"]
        use = "@_decorator_" if helper else f"@{self._source(decorator, in_full)}"
        lines = ["class _Class_:", f" {use}", f" {_FUNCTION}"] if is_method else [use, _FUNCTION]
        needed = sorted(self._needed)
        packages = (self._modules.get(each.module.partition(".")[0]) for each in needed)
        roots = (root_of(tree) for tree in (self._tree, *packages) if tree)
        is_home_read = any(each.module == HOME for each in needed)
        return Question(
            "\n".join([*(each.statement for each in needed), *helper, *lines, ""]),
            os.path.realpath(self._tree.path) if is_home_read else "",
            tuple(dict.fromkeys(filter(None, roots))),
        )

    def _source(self, node: Expression | None, in_full: bool) -> str:
        if isinstance(node, nodes.NameExpr):
            return self._name(node)
        if isinstance(node, nodes.MemberExpr):
            return f"{self._source(node.expr, in_full)}.{node.name}"
        if not isinstance(node, nodes.CallExpr):
            return _UNKNOWN
        is_partial = getattr(node.callee, "fullname", "") == "functools.partial"
        arguments = (
            {nodes.ARG_STAR: "*", nodes.ARG_STAR2: "**"}.get(kind, f"{name}=" if name else "")
            + self._argument(value, in_full or is_partial)
            for kind, name, value in zip(node.arg_kinds, node.arg_names, node.args, strict=True)
        )
        return f"{self._source(node.callee, in_full)}({', '.join(arguments)})"

    def _argument(self, node: Expression, in_full: bool) -> str:
        if node is _WRAPPED:
            return _WRAPPED.name
        if not in_full:
            return _UNKNOWN
        if isinstance(node, nodes.NameExpr) and node.name in ("None", "True", "False"):
            return node.name
        if isinstance(node, _CONSTANTS):
            return ascii(node.value)
        if isinstance(node, nodes.TupleExpr | nodes.ListExpr | nodes.SetExpr):
            items = "".join(f"{self._argument(item, True)}, " for item in node.items)
            return _BRACKETS[type(node)].format(items)
        if isinstance(node, nodes.DictExpr):
            keys = [f"{self._argument(key, True)}: " if key else "**" for key, _ in node.items]
            values = [self._argument(value, True) for _, value in node.items]
            return f"{{{', '.join(map(str.__add__, keys, values))}}}"
        return self._source(node, True) if isinstance(node, nodes.RefExpr) else _UNKNOWN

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


def _imports(statement: nodes.ImportBase, tree: MypyFile) -> Iterator[tuple[str, _Import]]:
    if isinstance(statement, nodes.Import):
        for module, alias in statement.ids:
            top = module.partition(".")[0]
            yield (
                alias or top,
                _Import(top, f"import {module} as {alias}" if alias else f"import {top}"),
            )
    elif isinstance(statement, nodes.ImportFrom):
        module, is_found = correct_relative_import(
            tree.fullname, statement.relative, statement.id, tree.is_package_init_file()
        )
        for name, alias in statement.names if is_found else ():
            yield alias or name, _Import(module, f"from {module} import {name} as {alias or name}")


def _assigned(statements: list[nodes.Statement]) -> Iterator[str]:
    for node in statements:
        if isinstance(node, nodes.AssignmentStmt):
            targets = (item for value in node.lvalues for item in getattr(value, "items", [value]))
            yield from (target.name for target in targets if isinstance(target, nodes.NameExpr))
        elif isinstance(node, nodes.FuncDef | nodes.Decorator | nodes.ClassDef):
            yield node.name
        else:
            for block in blocks_of(node):
                yield from _assigned(block.body)


def root_of(tree: MypyFile) -> str | None:
    """The folder in which mypy found a module's top package."""
    if is_standard_library(tree.path):
        return None
    root = os.path.abspath(tree.path)
    for _ in range(tree.fullname.count(".") + 1 + tree.is_package_init_file()):
        root = os.path.dirname(root)
    return real(root)


@functools.cache
def real(path: str) -> str:
    return os.path.realpath(path)
