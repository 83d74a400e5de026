"""The order of imports, as isort and ruff's `I` rule have it."""

import ast
import itertools
import sys
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property

from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.index.imports import Symbol

Import = ast.Import | ast.ImportFrom
NameKey = Callable[[str], tuple[object, ...]]


class Section(IntEnum):
    FUTURE = 0
    STANDARD = 1
    THIRD_PARTY = 2
    FIRST_PARTY = 3
    LOCAL = 4


def _by_type(name: str) -> tuple[object, ...]:
    """Constants come first, then classes."""
    is_constant = len(name) > 1 and name.isupper()
    return not is_constant, not (is_constant or name[0].isupper()), name.lower(), name


def _alphabetical(name: str) -> tuple[object, ...]:
    return name.lower(), name


def module_of(node: Import) -> str:
    if isinstance(node, ast.Import):
        return node.names[0].name
    return "." * node.level + (node.module or "")


class ImportSorting:
    def __init__(self, style: Style, block: list[Import]) -> None:
        """`block` is the run of imports at the top of the file."""
        self._module = style.module
        self._settings = style.options.import_order
        self.block = block

    def section(self, module: str) -> Section:
        top = module.partition(".")[0]
        if module.startswith("."):
            return Section.LOCAL
        if top == "__future__":
            return Section.FUTURE
        if top in sys.stdlib_module_names or top in self._settings.standard_library:
            return Section.STANDARD
        index = self._module.index
        found = index.module(self._module.path, top)
        is_own = isinstance(found, Symbol) and not index.is_installed(found.path)
        is_own |= top in self._settings.first_party
        return Section.FIRST_PARTY if is_own else Section.THIRD_PARTY

    def key(self, module: str, is_from: bool, first_name: str) -> tuple[object, ...]:
        name = self.name_key(first_name) if is_from else ()
        if self._mixes_kinds:
            return module.lower(), is_from, name
        return is_from, module.lower(), name

    def key_of(self, node: Import) -> tuple[object, ...]:
        return self.key(module_of(node), isinstance(node, ast.ImportFrom), node.names[0].name)

    @cached_property
    def _mixes_kinds(self) -> bool:
        if self._settings.force_sort_within_sections is not None:
            return self._settings.force_sort_within_sections
        pairs = [
            (first, second)
            for first, second in itertools.pairwise(self.block)
            if self.section(module_of(first)) == self.section(module_of(second))
        ]
        return all(module_of(a).lower() <= module_of(b).lower() for a, b in pairs) and any(
            isinstance(a, ast.ImportFrom) and isinstance(b, ast.Import) for a, b in pairs
        )

    @cached_property
    def name_key(self) -> NameKey:
        lists = [
            [alias.name for alias in n.names] for n in self.block if isinstance(n, ast.ImportFrom)
        ]
        by_type, alphabetical = (
            sum(names == sorted(names, key=key) for names in lists)
            for key in (_by_type, _alphabetical)
        )
        if by_type == alphabetical and self._settings.order_by_type is False:
            return _alphabetical
        return _by_type if by_type >= alphabetical else _alphabetical

    @cached_property
    def one_name_a_line(self) -> bool:
        if self._settings.force_single_line is not None:
            return self._settings.force_single_line
        nodes = [n for n in self._module.scope.statements if isinstance(n, ast.ImportFrom)]
        plain = [module_of(node) for node in nodes if not node.names[0].asname]
        repeats = any(first == second for first, second in itertools.pairwise(plain))
        return repeats and all(len(node.names) == 1 for node in nodes if node.module == "typing")
