"""The configuration files in and above a folder, read once each."""

import functools
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from paramspec_lint.errors import ParamspecLintError, os_cause
from paramspec_lint.project.locations import has_any, relative

if sys.version_info >= (3, 11):
    import tomllib as tomllib
else:
    import tomli

    tomllib = tomli

Table = Mapping[str, Any]


def shown(path: str) -> str:
    """A path as the user would write it from where they are."""
    from_here = relative(path)
    if from_here.startswith(os.pardir):
        return path
    return from_here


def from_repository_root(path: str) -> str:
    """The working directory's repository comes first, since the file's may be a submodule."""
    folder = os.path.realpath(os.path.dirname(path))
    full = os.path.join(folder, os.path.basename(path))
    for start in (os.getcwd(), folder):
        *_, top = folders_up(start)
        if is_repository(top) and full.startswith(os.path.join(top, "")):
            return os.path.relpath(full, top)
    return path


def folders_up(folder: str) -> Iterator[str]:
    """A folder and its parents, up to the top of its repository."""
    while True:
        yield folder
        if is_repository(folder) or os.path.dirname(folder) == folder:
            return
        folder = os.path.dirname(folder)


def repository_folders(folder: str) -> list[str]:
    """Return `folders_up` in a repository. Outside one, nothing says where the project ends."""
    above = list(folders_up(folder))
    return above if is_repository(above[-1]) else [folder]


def is_repository(folder: str) -> bool:
    return has_any(folder, ".git", ".hg")


def read_text(path: str, errors: str = "replace") -> str | None:
    """None if there is no such file. Reads what editors on Windows save, too."""
    try:
        with open(path, "rb") as file:
            content = file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        raise ParamspecLintError(f"{shown(path)}: cannot read: {os_cause(error)}") from error
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return content.decode(encoding, errors).replace("\r\n", "\n").replace("\r", "\n")


@functools.cache
def toml(path: str) -> Table:
    try:
        return tomllib.loads(read_text(path) or "")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ParamspecLintError(f"{shown(path)}: not valid TOML: {error}") from error


def pyproject(folder: str) -> Table:
    return toml(os.path.join(folder, "pyproject.toml"))


def tool_setting(folder: str, *keys: str) -> Any:
    """Return what the folder's pyproject.toml has under `tool`, or None."""
    return lookup(pyproject(folder), "tool", *keys)


@functools.cache
def ini(path: str) -> Table:
    """Another tool's file, so one that is broken only has nothing to say."""
    text = read_text(path)
    if not text:
        return {}
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def as_table(value: object) -> Table:
    """Another tool's setting that is of the wrong kind only has nothing to say."""
    return value if isinstance(value, Mapping) else {}


def as_list(value: object) -> list[Any]:
    """Return the items of a setting that may be one value, a list of them, or missing."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def lookup(table: object, *keys: str) -> Any:
    for key in keys:
        table = as_table(table).get(key)
    return table
