"""Look at an imported function or class as text, which spares parsing the file that holds it."""

import ast
import codecs
import os
import re

from paramspec_lint.analysis.code.modules import Module
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.source.disk import Disk

_MOST_REEXPORTS = 3
_MOST_REMEMBERED = 3000
_remembered: dict[tuple[str, str], list[bytes]] = {}
# Up to the next line that starts a statement in the first column.
_REST = re.compile(rb"[ (:\[].*(?:\n(?![A-Za-z@_]).*)*\n?")


def dotted(node: ast.expr) -> tuple[ast.expr, list[str]]:
    """`a` and `["b", "c"]` for `a.b.c`."""
    path: list[str] = []
    while isinstance(node, ast.Attribute):
        path.insert(0, node.attr)
        node = node.value
    return node, path


def glimpse(node: ast.expr, scope: Scope) -> list[bytes]:
    """Its top-level definitions, each from `def` or `class` on. Empty if that takes more work."""
    root, path = dotted(node)
    if not (isinstance(root, ast.Name) and (owner := scope.owner(root.id))):
        return []
    binding = owner.bindings.get(root.id, [None])[0]
    if not (binding and isinstance(binding.node, ast.alias)):
        return []
    statement, alias, module = binding.statement, binding.node, scope.module
    if isinstance(statement, ast.ImportFrom):
        location, path = module.locate(statement.module, statement.level), [alias.name, *path]
    else:
        location = module.locate(alias.name if alias.asname else binding.name)
    if not (location and path):
        return []
    return _defined_in(os.path.join(location, *path[:-1]), path[-1], module, 0)


def is_imported_class(node: ast.expr, scope: Scope) -> bool:
    texts = glimpse(node, scope)
    return bool(texts) and all(text.startswith(b"class") for text in texts)


def _defined_in(location: str, name: str, asking: Module, depth: int) -> list[bytes]:
    """In a module, or in the one that its package takes the name from."""
    project = asking.project
    file = project.file_at(location)
    found = _definitions(project.disk, file, name) if file else []
    if found or not (file and file.endswith("__init__.py") and depth < _MOST_REEXPORTS):
        return found
    package = project.load(location)
    for binding in package.scope.bindings.get(name, []) if package else ():
        statement, alias = binding.statement, binding.node
        if package and isinstance(statement, ast.ImportFrom) and isinstance(alias, ast.alias):
            origin = package.locate(statement.module, statement.level)
            return _defined_in(origin, alias.name, asking, depth + 1) if origin else []
    return []


def _definitions(disk: Disk, file: str, name: str) -> list[bytes]:
    content = disk.read(file)
    key = disk.seen[file], name
    if (found := _remembered.get(key)) is None:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        found = _remembered[key] = _search(content, name)
    return found


def _search(content: bytes, name: str) -> list[bytes]:
    content = b"\n" + content.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")
    openings = (f"def {name}".encode(), f"class {name}".encode())
    return [
        opening + rest[0]
        for opening in openings
        for piece in content.split(b"\n" + opening)[1:]
        if (rest := _REST.match(piece))
    ]
