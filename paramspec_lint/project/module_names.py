"""Name a project's files as its own imports do, and sort them into sets with no namesakes.

`__init__.py` files settle most names. A folder without one is either a namespace package or a
folder of scripts, and only the imports of its files tell which. All paths are absolute.
"""

import functools
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

_IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import\b[ \t]*(\([^)]*|[^\r\n#;]*)", re.MULTILINE
)
_IMPORTED_NAME = re.compile(r"(?:^|[(,])\s*(?:#.*\s*)*([\w.]+)")


@dataclass
class ModuleSet:
    """Files that can be imported side by side."""

    names: dict[str, str] = field(default_factory=dict)
    """Each module's name, by its path."""
    search_path: list[str] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    """From a second name under which a module is imported to its first."""


@dataclass(frozen=True)
class Layout:
    root: str
    source_roots: Sequence[str]
    is_package: Callable[[str], bool]
    installed: Collection[str]
    """The top-level names in the project's environment."""


def module_sets(
    files: Mapping[str, bytes], layout: Layout, names: Mapping[str, tuple[str, str]] | None = None
) -> list[ModuleSet]:
    """`names` holds the name and the base of each file, if the user has settled those."""
    namer = _Namer(files, layout)
    bases: dict[str, dict[str, str]] = defaultdict(dict)
    for path, (name, base) in (names or namer.names()).items():
        bases[base][path] = name
    rank = {root: number for number, root in enumerate(layout.source_roots)}
    ordered = {
        base: bases[base] for base in sorted(bases, key=lambda b: (rank.get(b, len(rank)), b))
    }
    namer.rename_idle_namesakes(ordered.values())
    sets = _pack(ordered, namer)
    for each in sets:
        above = sorted(ordered.keys() & set().union(*map(_ancestors, each.search_path)))
        each.search_path = list(dict.fromkeys([*each.search_path, *layout.source_roots, *above]))
        each.aliases = namer.aliases(each, sets)
    return sets


def _pack(bases: Mapping[str, Mapping[str, str]], namer: "_Namer") -> list[ModuleSet]:
    """Each base goes into the first set in which it hides nothing, and is hidden by nothing."""
    shared: list[tuple[ModuleSet, set[str], set[str]]] = []
    alone = []
    for base, names in bases.items():
        modules = set(names.values())
        if base not in namer.layout.source_roots and namer.hides_installed(modules):
            alone.append(ModuleSet(dict(names), [base]))
            continue
        packages = {prefix for name in modules for prefix in _prefixes(name)}
        for chosen, its_modules, its_packages in shared:  # noqa: B007
            if modules.isdisjoint(its_packages) and packages.isdisjoint(its_modules):
                break
        else:
            chosen, its_modules, its_packages = ModuleSet(), set(), set()
            shared.append((chosen, its_modules, its_packages))
        chosen.names.update(names)
        chosen.search_path.append(base)
        its_modules |= modules
        its_packages |= packages
    return [*(each for each, _, _ in shared), *alone]


class _Namer:
    def __init__(self, files: Mapping[str, bytes], layout: Layout) -> None:
        self.layout = layout
        self._imported: set[str] = set()
        self._importers: dict[tuple[str, str], set[str]] = defaultdict(set)
        """The files of a folder that import a top-level name."""
        self._levels = {path: self._read_imports(path, content) for path, content in files.items()}
        self._marked_base = functools.cache(self._above_packages)

    def names(self) -> dict[str, tuple[str, str]]:
        """The name of each file, and its base: the folder from which that name counts."""
        paths: dict[str, list[str]] = defaultdict(list)
        for path in self._levels:
            paths[self._marked_base(os.path.dirname(path))].append(path)
        names = {}
        for folder, inside in paths.items():
            base = self._base(folder, inside)
            names.update({path: (_dotted(path, base), base) for path in inside})
        return names

    def rename_idle_namesakes(self, bases: Iterable[dict[str, str]]) -> None:
        """Nothing imports a `setup.py` or `conf.py`, so the second can go by its whole path."""
        taken: set[str] = set()
        for names in bases:
            for path, name in names.items():
                is_script = "." not in name and not self.layout.is_package(os.path.dirname(path))
                if is_script and name in taken and name not in self._imported:
                    names[path] = _dotted(path, self.layout.root)
            taken.update(names.values())

    def hides_installed(self, modules: set[str]) -> bool:
        return any(name in self.layout.installed for name in modules & self._imported)

    def aliases(self, chosen: ModuleSet, sets: Sequence[ModuleSet]) -> dict[str, str]:
        """`tests/helpers.py` may be imported both as `helpers` and as `tests.helpers`."""
        taken = {name for each in sets for name in each.names.values()}
        own, searched = set(chosen.names.values()), set(chosen.search_path)
        aliases = {}
        for each in sets:
            for path, name in each.names.items():
                if each is not chosen and name in own:
                    continue
                others = {_dotted(path, folder) for folder in searched & _ancestors(path)}
                if each is chosen and self._is_imported_by_sibling(path):
                    others.add(_dotted(path, os.path.dirname(path)))
                for other in (others & self._imported) - taken:
                    top = other.partition(".")[0]
                    if top not in sys.stdlib_module_names and top not in self.layout.installed:
                        aliases[other] = name
        return aliases

    def _is_imported_by_sibling(self, path: str) -> bool:
        """As scripts do. In `plugins/redis.py` itself, `import redis` means the library."""
        folder = os.path.dirname(path)
        importers = self._importers.get((folder, _dotted(path, folder)), set())
        return bool(importers) and path not in importers and self._marked_base(folder) == folder

    def _read_imports(self, path: str, content: bytes) -> int:
        """Notes the absolute imports, and gives the most dots that a relative one starts with."""
        level = 0
        for dots, module, names in _IMPORT.findall(content.decode("utf-8-sig", "replace")):
            level = max(level, len(dots))
            for name in () if dots else _IMPORTED_NAME.findall(names) or [""]:
                full = f"{module}.{name}".strip(".")
                self._imported.update(_prefixes(full))
                self._importers[os.path.dirname(path), full.partition(".")[0]].add(path)
        return level

    def _above_packages(self, folder: str) -> str:
        """The parent of the outermost package around a folder, or else the folder itself."""
        parent, name = os.path.split(folder)
        if name and self.layout.is_package(folder):
            return self._marked_base(parent)
        if not name.isidentifier() or self._marked_base(parent) == parent:
            return folder
        return self._marked_base(parent)

    def _base(self, folder: str, paths: Sequence[str]) -> str:
        """For the files whose outermost package, or which themselves, lie directly in `folder`."""
        above = _ancestors(folder)
        roots = {folder, *above}.intersection(self.layout.source_roots)
        if not roots:
            return folder
        root = max(roots, key=len)
        tops = {_dotted(path, folder).partition(".")[0] for path in paths}

        def is_imported_from(base: str) -> bool:
            names = (_dotted(os.path.join(folder, f"{top}.py"), base) for top in tops)
            return not self._imported.isdisjoint(names)

        if self._holds_only_packages(root):
            parent = os.path.dirname(root)
            return parent if is_imported_from(parent) and not is_imported_from(root) else root
        outermost_first = sorted((each for each in above if len(each) >= len(root)), key=len)
        if base := next(filter(is_imported_from, outermost_first), None):
            return base
        reaches_out = any(self._levels[p] > os.path.relpath(p, folder).count(os.sep) for p in paths)
        return root if reaches_out or not tops.isdisjoint(sys.stdlib_module_names) else folder

    def _holds_only_packages(self, root: str) -> bool:
        """True of `src`. A project's own folder also holds its scripts, tests and documents."""
        return root != self.layout.root and not os.path.isfile(f"{root}/pyproject.toml")


def _dotted(path: str, base: str) -> str:
    stem = re.sub(r"(?:[\\/]__init__)?\.pyi?$", "", path)
    parts = os.path.relpath(stem, base).split(os.sep)
    return ".".join(part.removesuffix("-stubs").replace(".", "_") for part in parts)


def _ancestors(path: str) -> set[str]:
    folders = set()
    while (parent := os.path.dirname(path)) != path:
        folders.add(path := parent)
    return folders


def _prefixes(name: str) -> Iterator[str]:
    """`a.b.c`, `a.b` and `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]
