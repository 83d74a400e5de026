"""Make the project's environment import the mirror's files, and not the real ones.

An editable install names the real folder. A checker that followed it would judge the callers in
tests and in sibling packages against the old code, and find nothing wrong.
"""

import glob
import os
import re

from paramspec_lint.checkers.mirror import Mirror
from paramspec_lint.project.config_files import read_text
from paramspec_lint.project.environment import Environment, package_folders
from paramspec_lint.project.locations import is_installed

_PTH_FILES = ("lib/*/site-packages/*.pth", "Lib/site-packages/*.pth")
_QUOTED = re.compile(r"""(["'])([^"'\n\0]+)\1""")
# pyright names a venv in two parts.
_VENV_NAME = re.compile(r"""\bvenv["']?\s*[:=]\s*["']([^"'\n\0]+)""")


def redirect_settings(mirror: Mirror) -> None:
    """Keep each path in the project's settings, and each venv that they name, in the mirror."""
    for venv in mirror.environments:
        _redirect_editable_installs(mirror, venv)
    for path in mirror.configurations:
        text = os.fsdecode(mirror.read(path))
        names = _VENV_NAME.findall(text)
        for quote, value in set(_QUOTED.findall(text)):
            named = os.path.expanduser(value)
            place = _real(os.path.join(os.path.dirname(path), named))
            of_interpreter = os.path.dirname(os.path.dirname(place))
            venvs = [place, of_interpreter, *(_real(os.path.join(place, name)) for name in names)]
            redirected = [venv for venv in venvs if _redirect_editable_installs(mirror, venv)]
            if os.path.isabs(named) and (redirected or mirror.holds(place)):
                mirrored = mirror.path(place).replace(os.sep, "/")
                text = text.replace(quote + value + quote, quote + mirrored + quote)
        mirror.put(path, os.fsencode(text))


def _real(path: str) -> str:
    """Resolve links, but not a file's own: that of an interpreter leads out of its venv."""
    if os.path.isdir(path):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _redirect_editable_installs(mirror: Mirror, venv: str) -> bool:
    """Return whether there was one, so that the mirror of `venv` is to be used."""
    found = False
    for name in (name for pattern in _PTH_FILES for name in glob.glob(pattern, root_dir=venv)):
        path = _real(os.path.join(venv, name))
        old = (read_text(path, "surrogateescape") or "").split("\n")
        new = [_redirected(mirror, os.path.dirname(path), line) for line in old]
        if new != old:
            mirror.put(path, "\n".join(new).encode("utf-8", "surrogateescape"))
            found = True
    # Python finds its venv from the folder that its interpreter lies in.
    for scripts in (os.path.join(venv, "bin"), os.path.join(venv, "Scripts")):
        if found and os.path.isdir(scripts):
            mirror.make_folder(_real(scripts))
    return found


def _redirected(mirror: Mirror, folder: str, line: str) -> str:
    path = os.path.realpath(os.path.join(folder, line.rstrip()))
    if line.strip() and os.path.isdir(path) and mirror.holds(path):
        return mirror.path(path)
    return line


def mirrored_environment(mirror: Mirror, environment: Environment) -> tuple[str, dict[str, str]]:
    """Return the interpreter to give to a checker, and the variables that activate it."""
    scripts, name = os.path.split(environment.python)
    prefix = os.path.realpath(os.path.dirname(scripts))
    search_path = list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    variables = {}
    if not os.path.isfile(os.path.join(prefix, "pyvenv.cfg")):
        # No other kind of environment can be moved, so its editable installs go on the path.
        own = [path for path in package_folders(environment) if mirror.holds(path)]
        search_path += [path for path in own if not is_installed(path, os.sep)]
    elif _redirect_editable_installs(mirror, prefix):
        scripts = mirror.path(os.path.realpath(scripts))
        variables["VIRTUAL_ENV"] = mirror.path(prefix)
    else:
        variables["VIRTUAL_ENV"] = prefix
    variables["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
    if search_path:
        mirrored = (mirror.path(os.path.realpath(path)) for path in search_path)
        variables["PYTHONPATH"] = os.pathsep.join(mirrored)
    return os.path.join(scripts, name), variables
