"""Write a decorator as a few lines of source, for the analysis to read in place of its module."""

import functools
import os
from collections.abc import Iterator, Mapping

from mypy import nodes
from mypy.nodes import Expression, MypyFile
from mypy.util import correct_relative_import

from paramspec_lint.checkers.mypy.plugin.functions import blocks_of
from paramspec_lint.checkers.mypy.plugin.restoring.memory import Question
from paramspec_lint.project.locations import is_standard_library

_UNKNOWN = "_unknown_"
_FUNCTION = "def _function_(*args, **kwargs): ..."
_BRACKETS = {nodes.TupleExpr: "({})", nodes.ListExpr: "[{}]", nodes.SetExpr: "{{{}}}"}
_CONSTANTS = (nodes.StrExpr, nodes.BytesExpr, nodes.IntExpr, nodes.FloatExpr)


class Questions:
    """About the decorators of one module. Equal uses in other modules give equal questions."""

    def __init__(self, tree: MypyFile, modules: Mapping[str, MypyFile]) -> None:
        self.tree, self._modules = tree, modules
        self._imports: dict[str, set[tuple[str, str]]] = {}
        for name, module, statement in _imports(tree):
            self._imports.setdefault(name, set()).add((module, statement))
        self._assigned = set(_assigned(tree.defs))

    def about(self, decorator: Expression, is_method: bool, in_full: bool) -> Question:
        """Unless `in_full`, the arguments of a factory are left out, as few depend on them."""
        self._needed: set[tuple[str, str]] = set()
        use = f"@{self._source(decorator, in_full)}"
        lines = ["class _Class_:", f" {use}", f" {_FUNCTION}"] if is_method else [use, _FUNCTION]
        imports = sorted(statement for _, statement in self._needed)
        holders = (
            self._modules.get(module.partition(".")[0]) for module, _ in sorted(self._needed)
        )
        roots = (_root_of(tree) for tree in (self.tree, *holders) if tree)
        return Question(
            "\n".join([*imports, *lines, ""]), tuple(dict.fromkeys(filter(None, roots)))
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
        if isinstance(node, nodes.NameExpr) and node.name in ("None", "True", "False"):
            return node.name if in_full else "0"
        if isinstance(node, _CONSTANTS):
            return ascii(node.value) if in_full and isinstance(node, nodes.StrExpr) else "0"
        if not in_full:
            return _UNKNOWN
        if isinstance(node, nodes.TupleExpr | nodes.ListExpr | nodes.SetExpr):
            items = "".join(f"{self._argument(item, True)}, " for item in node.items)
            return _BRACKETS[type(node)].format(items)
        if isinstance(node, nodes.DictExpr):
            keys = [f"{self._argument(key, True)}: " if key else "**" for key, _ in node.items]
            values = [self._argument(value, True) for _, value in node.items]
            return f"{{{', '.join(map(str.__add__, keys, values))}}}"
        return self._source(node, True) if isinstance(node, nodes.RefExpr) else _UNKNOWN

    def _name(self, node: nodes.NameExpr) -> str:
        name, own = node.name.rstrip("'"), self.tree.fullname
        imports = self._imports.get(name, set())
        is_local_import = getattr(node.node, "is_suppressed_import", False) or (
            imports and not node.fullname.startswith(f"{own}.") and "." in node.fullname
        )
        if node.kind == nodes.MDEF and node.fullname.startswith(f"{own}.") and not imports:
            outer, dot, rest = node.fullname.removeprefix(f"{own}.").partition(".")
            self._needed.add((own, f"from {own} import {outer}"))
            return outer + dot + rest if "@" not in outer + rest else _UNKNOWN
        if node.kind != nodes.GDEF and not (is_local_import or isinstance(node.node, MypyFile)):
            return _UNKNOWN
        # Where the module has more to say of a name than one import, it has to be read.
        is_plain = len(imports) == 1 and name not in self._assigned
        self._needed |= imports if is_plain else {(own, f"from {own} import {name}")}
        return name


def _imports(tree: MypyFile) -> Iterator[tuple[str, str, str]]:
    """Each imported name, with its module and an absolute import of it."""
    for statement in tree.imports:
        if isinstance(statement, nodes.Import):
            for module, alias in statement.ids:
                top = module.partition(".")[0]
                yield alias or top, top, f"import {module} as {alias}" if alias else f"import {top}"
        elif isinstance(statement, nodes.ImportFrom):
            module, is_found = correct_relative_import(
                tree.fullname, statement.relative, statement.id, tree.is_package_init_file()
            )
            for name, alias in statement.names if is_found else ():
                yield alias or name, module, f"from {module} import {name} as {alias or name}"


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


def _root_of(tree: MypyFile) -> str | None:
    """The folder in which mypy found a module's top package."""
    if is_standard_library(tree.path):
        return None
    root = os.path.abspath(tree.path)
    for _ in range(tree.fullname.count(".") + 1 + tree.is_package_init_file()):
        root = os.path.dirname(root)
    return _real(root)


@functools.cache
def _real(folder: str) -> str:
    return os.path.realpath(folder)
