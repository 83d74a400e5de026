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

# Every file is read for this before mypy starts, and parsing them would cost more than a warm run.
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
    empty_packages: set[str] = field(default_factory=set)
    """Namespace packages whose folders some import also reaches under another name."""
    _modules: set[str] = field(default_factory=set)
    _modules_and_packages: set[str] = field(default_factory=set)

    def has_room_for(self, names: Collection[str]) -> bool:
        """Namespace packages may be shared, but not with a module of that name."""
        prefixes = (prefix for name in names for prefix in _prefixes(name))
        return self._modules_and_packages.isdisjoint(names) and self._modules.isdisjoint(prefixes)

    def add(self, base: str, names: Mapping[str, str]) -> None:
        self.names.update(names)
        self.search_path.append(base)
        self._modules.update(names.values())
        self._modules_and_packages.update(*map(_prefixes, names.values()))


@dataclass(frozen=True)
class _SecondName:
    """`tests/helpers.py` may be imported both as `helpers` and as `tests.helpers`."""

    path: str
    first: str
    name: str
    base: str


@dataclass(frozen=True)
class ImportLayout:
    root: str
    source_roots: Sequence[str]
    is_package: Callable[[str], bool]
    installed: Collection[str]
    """The top-level names in the project's environment."""


def module_sets(
    files: Mapping[str, bytes],
    layout: ImportLayout,
    names: Mapping[str, tuple[str, str]] | None = None,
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
    # What hides an installed package is checked apart, and is on no other set's path.
    apart = [base for base in ordered if base not in rank and namer.hides_installed(ordered[base])]
    shared = {base: names for base, names in ordered.items() if base not in apart}
    sets = [*_pack(shared), *(_pack({base: ordered[base]})[0] for base in apart)]
    every = {path: name for names in ordered.values() for path, name in names.items()}
    searched = {*ordered, *rank}
    second_names = list(namer.second_names(every, searched))
    ambiguous = namer.packages_with_two_names(every, searched) - set(every.values())
    for each in sets:
        each.search_path = list(dict.fromkeys([*each.search_path, *layout.source_roots, *shared]))
        each.aliases = _aliases(each, second_names)
        each.empty_packages = ambiguous - each.aliases.keys()
    return sets


def _pack(bases: Mapping[str, Mapping[str, str]]) -> list[ModuleSet]:
    """Each base goes into the first set in which it hides nothing, and is hidden by nothing."""
    sets: list[ModuleSet] = []
    for base, names in bases.items():
        chosen = next((each for each in sets if each.has_room_for(names.values())), None)
        if chosen is None:
            sets.append(chosen := ModuleSet())
        chosen.add(base, names)
    return sets


def _aliases(modules: ModuleSet, second_names: Iterable[_SecondName]) -> dict[str, str]:
    aliases = {}
    for second in second_names:
        is_own = second.path in modules.names
        is_hidden = not is_own and second.first in modules.names.values()
        if not is_hidden and (is_own or second.base in modules.search_path):
            aliases[second.name] = second.first
    return aliases


class _Namer:
    def __init__(self, files: Mapping[str, bytes], layout: ImportLayout) -> None:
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

    def hides_installed(self, names: Mapping[str, str]) -> bool:
        imported = self._imported.intersection(names.values())
        return not imported.isdisjoint(self.layout.installed)

    def second_names(self, names: Mapping[str, str], searched: set[str]) -> Iterator[_SecondName]:
        taken = set(names.values())
        foreign = {*sys.stdlib_module_names, *self.layout.installed}
        for path, first in names.items():
            bases = searched & _ancestors(path)
            if self._is_imported_by_sibling(path):
                bases.add(os.path.dirname(path))
            for base in sorted(bases):
                name = _dotted(path, base)
                if name in self._imported and name not in taken:
                    if name.partition(".")[0] not in foreign:
                        yield _SecondName(path, first, name, base)

    def packages_with_two_names(self, names: Mapping[str, str], searched: set[str]) -> set[str]:
        folders = {}
        for path, name in names.items():
            folder = _stem(path)
            for package in list(_prefixes(name))[1:]:
                folder = os.path.dirname(folder)
                folders[folder] = package
        return {
            package
            for folder, package in folders.items()
            for base in searched & _ancestors(folder)
            if (other := _dotted(folder, base)) != package and other in self._imported
        }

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
            if dots:
                continue
            for name in _IMPORTED_NAME.findall(names) or [""]:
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


def _stem(path: str) -> str:
    return re.sub(r"(?:[\\/]__init__)?\.pyi?$", "", path)


def _dotted(path: str, base: str) -> str:
    parts = os.path.relpath(_stem(path), base).split(os.sep)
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
