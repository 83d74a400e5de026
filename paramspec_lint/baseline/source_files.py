"""Read the functions in the project's files, also in those that mypy takes from its cache."""

import ast
import contextlib
import functools
import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paramspec_lint.baseline.fingerprints import Words, words_of
from paramspec_lint.baseline.storage import Baseline
from paramspec_lint.errors import SourceError
from paramspec_lint.source import tree
from paramspec_lint.source.disk import read_source
from paramspec_lint.source.parsing import parse
from paramspec_lint.source.text import SourceText


@dataclass(eq=False)
class WrittenFunction:
    """A `def`, or an assignment such as `name = decorator(function)`."""

    file: str
    name: str
    """Qualified within the module, as in the baseline."""
    line: int
    decorators: frozenset[str]
    """Their last names, and the original name of each that was imported under another."""
    signature: str
    body: str
    is_assignment: bool = False

    @functools.cached_property
    def words(self) -> Words:
        return words_of(self.name, self.signature, self.body)


class SourceFile:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.text = SourceText.decode(content).text.replace("\r\n", "\n")
        self._blocks = {"": (f"\n{self.text}", "\n")}

    @functools.cached_property
    def functions(self) -> dict[str, list[WrittenFunction]] | None:
        """The functions by qualified name, or None if the file cannot be parsed."""
        try:
            module = parse(self.text)
        except (SourceError, ImportError):  # Newer syntax takes libcst, which may be missing.
            return None
        found: dict[str, list[WrittenFunction]] = {}
        for function in _Reader(self, module).functions_in(module.body, ""):
            found.setdefault(function.name, []).append(function)
        return found

    def named(self, name: str) -> list[WrittenFunction]:
        return (self.functions or {}).get(name, [])

    def function_at(self, name: str, line: int) -> WrittenFunction | None:
        return min(self.named(name), key=lambda each: abs(each.line - line), default=None)

    def mentions(self, name: str) -> bool:
        return name in self.text and bool(re.search(rf"\b{re.escape(name)}\b", self.text))

    def plainly_has(self, name: str, count: int, is_assignment: bool) -> bool:
        """Return True if the usual layout shows that many functions, which spares a slow parse."""
        owner, _, own = name.rpartition(".")
        block, start = self._block(owner)
        heads = [f"{own} = "] if is_assignment else [f"def {own}(", f"async def {own}("]
        return sum(block.count(start + head) for head in heads) >= count

    def _block(self, name: str) -> tuple[str, str]:
        """Return the text of a class or a function, and how its statements start."""
        if name not in self._blocks:
            owner, _, own = name.rpartition(".")
            outer, start = self._block(owner)
            heads = (f"class {own}(", f"class {own}:", f"def {own}(")
            rest = next(filter(None, (outer.partition(start + head)[2] for head in heads)), "")
            block = re.split(rf"{start}(?:class|def|async) ", rest, maxsplit=1)[0]
            self._blocks[name] = block, f"{start}    "
        return self._blocks[name]


class _Reader:
    def __init__(self, file: SourceFile, module: ast.Module) -> None:
        self._file = file.name
        self._lines = file.text.encode().splitlines(keepends=True)
        imports = (each for each in tree.statements(module.body) if type(each) is ast.ImportFrom)
        self._originals = {alias.asname: alias.name for each in imports for alias in each.names}

    def functions_in(
        self, block: Sequence[ast.stmt], prefix: str, is_local: bool = False
    ) -> Iterator[WrittenFunction]:
        for node in tree.statements(block):
            match node:
                case ast.ClassDef():
                    yield from self.functions_in(node.body, f"{prefix}{node.name}.", is_local)
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    if not _is_property_accessor(node):
                        yield self._definition(node, prefix)
                    yield from self.functions_in(node.body, f"{prefix}{node.name}.", True)
                case ast.Assign([ast.Name(name)], ast.Call() | ast.Name() | ast.Attribute()):
                    if not is_local:
                        yield self._assignment(prefix + name, node.value)

    def _definition(self, node: tree.Function, prefix: str) -> WrittenFunction:
        first = node.body[0]
        text = b"".join(self._lines[node.lineno - 1 : node.end_lineno])
        head = b"".join(self._lines[node.lineno - 1 : first.lineno - 1])
        end = len(head) + first.col_offset
        signature = text[:end].decode(errors="replace").partition("def")[2].lstrip()
        decorators = self._names(node.decorator_list)
        body = text[end:].decode(errors="replace")
        name, parameters = prefix + node.name, signature.removeprefix(node.name)
        return WrittenFunction(self._file, name, node.lineno, decorators, parameters, body)

    def _assignment(self, name: str, value: ast.expr) -> WrittenFunction:
        decorators = self._names([each for each in ast.walk(value) if type(each) is ast.Call])
        text = b"".join(self._lines[value.lineno - 1 : value.end_lineno]).decode()
        return WrittenFunction(self._file, name, value.lineno, decorators, "", text, True)

    def _names(self, decorators: Sequence[ast.expr]) -> frozenset[str]:
        names = set()
        for decorator in decorators:
            names.add(tree.last_name(decorator))
            match decorator:
                case ast.Call(callee, [inner, *_]) if tree.last_name(callee) == "partial":
                    names.add(tree.last_name(inner))
                case ast.Subscript(inner):
                    names.add(tree.last_name(inner))
        return frozenset(names | {self._originals.get(name, name) for name in names})


def _is_property_accessor(node: tree.Function) -> bool:
    return any(
        isinstance(each, ast.Attribute)
        and each.attr in ("getter", "setter", "deleter")
        and tree.last_name(each.value) == node.name
        for each in node.decorator_list
    )


class SourceFiles:
    """The project's files, by the names that a baseline gives them."""

    def __init__(self, baseline: Baseline, root: str, paths: Sequence[str] | None = None) -> None:
        """Functions are looked for in `paths`, or else in the whole project."""
        self._baseline, self._root, self._paths = baseline, root, paths
        self._files: dict[str, SourceFile | None] = {}

    def get(self, name: str) -> SourceFile | None:
        if name not in self._files:
            self._files[name] = None
            with contextlib.suppress(SourceError, ValueError):  # mypy reports that itself.
                self._files[name] = SourceFile(name, read_source(self._baseline.source_path(name)))
        return self._files[name]

    def is_deleted(self, name: str) -> bool:
        return not (self.get(name) or self._exists(name) or self.is_left_out(name))

    def is_left_out(self, name: str) -> bool:
        """Return True for a file that a sparse checkout or an empty submodule does not show."""
        if self._exists(name):
            return False
        path = self._baseline.source_path(name)
        while path not in self._left_out and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return path in self._left_out

    @functools.cached_property
    def all(self) -> list[SourceFile]:
        paths = self._project_paths() if self._paths is None else self._paths
        names = {*map(self._baseline.file_key, paths), *self._baseline.entries}
        return list(filter(None, map(self.get, sorted(names))))

    def _project_paths(self) -> list[str]:
        # Most runs of mypy have nothing to follow, and need not pay for this import.
        from paramspec_lint.project.discovery import project_files

        paths = project_files(self._root)
        if any(name.endswith(".pyi") for name in self._baseline.entries):
            for folder in {os.path.dirname(path) for path in paths}:
                paths += glob.glob(os.path.join(glob.escape(folder), "*.pyi"))
        return paths

    def _exists(self, name: str) -> bool:
        return os.path.exists(self._baseline.source_path(name))

    @functools.cached_property
    def _left_out(self) -> frozenset[str]:
        from paramspec_lint.project.git import not_checked_out

        return not_checked_out(self._root)
