"""The folders from which a project's absolute imports resolve. All paths are absolute."""

import glob
import os
import re
from collections.abc import Iterator, Mapping

from paramspec_lint.project.config_files import (
    as_list,
    as_table,
    folders_up,
    ini,
    lookup,
    read_text,
    tool_setting,
)

_PACKAGE_DIR_IN_SETUP_PY = re.compile(r"""package_dir\s*=\s*\{\s*(?:""|'')\s*:\s*["']([^"']+)""")


def workspace_root(root: str) -> str:
    """The uv workspace that has this project as a member, or else the project itself."""
    root = os.path.abspath(root)
    for folder in folders_up(root):
        if tool_setting(folder, "uv", "workspace") is not None:
            return folder if root in workspace_members(folder) else root
    return root


def workspace_members(top: str) -> tuple[str, ...]:
    """The projects of the workspace whose root is `top`, that one first."""
    workspace = tool_setting(top, "uv", "workspace")
    members = _matching(top, lookup(workspace, "members"))
    members -= _matching(top, lookup(workspace, "exclude"))
    projects = (each for each in members if os.path.isfile(os.path.join(each, "pyproject.toml")))
    return tuple(dict.fromkeys([top, *sorted(projects)]))


def source_roots(root: str) -> tuple[str, ...]:
    """This project's roots, then those of the other members of its workspace.

    Roots nest, as `src` does in the project's folder. A file is named from the deepest one.
    """
    root = os.path.abspath(root)
    projects = (root, *workspace_members(workspace_root(root)))
    return tuple(dict.fromkeys(folder for project in projects for folder in _roots_of(project)))


def _roots_of(project: str) -> list[str]:
    named = list(_named_by_build_backend(project))
    if not os.path.isfile(os.path.join(project, "src", "__init__.py")):
        named.append("src")
    folders = (os.path.normpath(os.path.join(project, name)) for name in named)
    return [*filter(os.path.isdir, folders), project]


def _named_by_build_backend(project: str) -> Iterator[str]:
    tools = tool_setting(project)
    yield from _setuptools_roots(project, lookup(tools, "setuptools"))
    yield from _hatch_roots(lookup(tools, "hatch", "build"))
    yield from _hatch_roots(lookup(tools, "hatch", "build", "targets", "wheel"))
    for package in as_list(lookup(tools, "poetry", "packages")):
        yield from _strings(lookup(package, "from"))
    yield from _strings(lookup(tools, "pdm", "build", "package-dir"))
    yield from _strings(lookup(tools, "uv", "build-backend", "module-root"))
    yield from _strings(lookup(tools, "maturin", "python-source"))
    yield from map(_parent, _strings(lookup(tools, "scikit-build", "wheel", "packages")))


def _setuptools_roots(project: str, table: object) -> Iterator[str]:
    yield from _strings(lookup(table, "packages", "find", "where"))
    yield from _package_dir_roots(lookup(table, "package-dir"))
    lines = lookup(ini(os.path.join(project, "setup.cfg")), "options", "package_dir") or ""
    yield from _package_dir_roots(dict(re.findall(r"([\w.]*)[ \t]*=[ \t]*([^\s,]+)", lines)))
    yield from _PACKAGE_DIR_IN_SETUP_PY.findall(read_text(os.path.join(project, "setup.py")) or "")


def _package_dir_roots(folders: object) -> Iterator[str]:
    """`"" = "lib"` and `"shop.web" = "lib/shop/web"` both make `lib` a root."""
    for package, folder in as_table(folders).items():
        path, ending = f"./{str(folder).rstrip('/')}", f"/{package.replace('.', '/')}"
        if not package or path.endswith(ending):
            yield path.removesuffix(ending)


def _hatch_roots(table: object) -> Iterator[str]:
    yield from map(_parent, _strings(lookup(table, "packages")))
    yield from _strings(lookup(table, "dev-mode-dirs"))
    sources = lookup(table, "sources")
    if isinstance(sources, Mapping):
        sources = [prefix for prefix, replacement in sources.items() if not replacement]
    yield from _strings(sources)


def _parent(package: str) -> str:
    return os.path.dirname(package.strip("/"))


def _matching(top: str, patterns: object) -> set[str]:
    return {
        os.path.normpath(os.path.join(top, match))
        for pattern in _strings(patterns)
        for match in glob.glob(pattern, root_dir=top, recursive=True)
    }


def _strings(value: object) -> list[str]:
    """These are other tools' settings, so a value of the wrong kind only has nothing to say."""
    return [item for item in as_list(value) if isinstance(item, str)]
