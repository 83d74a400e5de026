"""Make the project's environment import the mirror's files, and not the real ones.

An editable install names the real folder. A checker that followed it would judge the callers in
tests and in sibling packages against the old code, and find nothing wrong.
"""

import glob
import os

from paramspec_lint.checkers.mirror import Mirror
from paramspec_lint.project.config_files import read_text
from paramspec_lint.project.environment import Environment, package_folders
from paramspec_lint.project.locations import is_installed

_PTH_FILES = ("lib/*/site-packages/*.pth", "Lib/site-packages/*.pth")


def redirect_editable_installs(mirror: Mirror, venv: str) -> bool:
    """Returns whether there was one, so that the mirror of `venv` is to be used."""
    found = False
    for name in (name for pattern in _PTH_FILES for name in glob.glob(pattern, root_dir=venv)):
        folder, file = os.path.split(os.path.join(venv, name))
        old = (read_text(os.path.join(folder, file), "surrogateescape") or "").split("\n")
        new = [_redirected(mirror, folder, line) for line in old]
        if new != old:
            content = "\n".join(new).encode("utf-8", "surrogateescape")
            mirror.put(os.path.join(os.path.realpath(folder), file), content)
            found = True
    return found


def _redirected(mirror: Mirror, folder: str, line: str) -> str:
    path = os.path.realpath(os.path.join(folder, line.rstrip()))
    is_editable = line.strip() and os.path.isdir(path) and mirror.holds(path)
    return mirror.path(path) if is_editable else line


def mirrored_environment(mirror: Mirror, environment: Environment) -> tuple[str, dict[str, str]]:
    """The interpreter to give to a checker, and the variables that activate it."""
    scripts, name = os.path.split(environment.python)
    prefix = os.path.realpath(os.path.dirname(scripts))
    search_path = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    variables = {}
    if not os.path.isfile(os.path.join(prefix, "pyvenv.cfg")):
        # No other kind of environment can be moved, so its editable installs go on the path.
        own = [path for path in package_folders(environment) if mirror.holds(path)]
        search_path += [path for path in own if not is_installed(path, os.sep)]
    elif redirect_editable_installs(mirror, prefix):
        mirror.make_folder(os.path.realpath(scripts))
        scripts = mirror.path(os.path.realpath(scripts))
        variables["VIRTUAL_ENV"] = mirror.path(prefix)
    else:
        variables["VIRTUAL_ENV"] = prefix
    variables["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
    if search_path:
        mirrored = (mirror.path(os.path.realpath(path)) for path in search_path)
        variables["PYTHONPATH"] = os.pathsep.join(mirrored)
    return os.path.join(scripts, name), variables
