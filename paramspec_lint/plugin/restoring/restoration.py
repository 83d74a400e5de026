"""All that a plugin needs to restore types through one run of mypy, or one daemon."""

import contextlib
import os

from mypy.checker import TypeChecker
from mypy.modulefinder import get_search_dirs, mypy_path
from mypy.options import Options

from paramspec_lint.plugin.functions import FunctionNode
from paramspec_lint.plugin.restoring.file_states import Overlay
from paramspec_lint.plugin.restoring.forwarders import Forwarders
from paramspec_lint.plugin.restoring.memory import Memory
from paramspec_lint.plugin.restoring.planting import Hook, Planter
from paramspec_lint.plugin.restoring.restorer import Restorer
from paramspec_lint.plugin.settings import PluginSettings


class Restoration:
    def __init__(self, options: Options, settings: PluginSettings, overlay: Overlay) -> None:
        self.memory = Memory(
            options.cache_dir, _search_path(options), lambda: _with_shadow_files(overlay, options)
        )
        self.restorer = Restorer(self.memory, settings)
        self.forwarders = Forwarders(self.memory, settings.root)
        self.hooks: dict[str, Hook] = {}

    def plant(self, nodes: list[FunctionNode], checker: TypeChecker) -> None:
        planter = Planter(self.restorer, self.hooks, checker)
        for node in nodes:
            planter.plant(node)


def _with_shadow_files(overlay: Overlay, options: Options) -> Overlay:
    """Add the buffers that an editor passes with `--shadow-file`, and make all paths real."""
    contents = dict(overlay)
    for path, shadow in options.shadow_file or ():
        with contextlib.suppress(OSError), open(shadow, "rb") as file:  # mypy reports that itself.
            contents[path] = file.read()
    return {os.path.realpath(path): content for path, content in contents.items()}


def _search_path(options: Options) -> list[str]:
    """Return mypy's own search path, less its stubs."""
    installed = [folder for part in get_search_dirs(options.python_executable) for folder in part]
    folders = [*mypy_path(), *options.mypy_path, os.getcwd(), *installed]
    return list(dict.fromkeys(map(os.path.realpath, folders)))
