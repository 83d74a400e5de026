"""All that a plugin needs to restore types through one run of mypy, or one daemon."""

import os

from mypy.checker import TypeChecker
from mypy.modulefinder import get_search_dirs, mypy_path
from mypy.options import Options

from paramspec_lint.plugin.functions import FunctionNode
from paramspec_lint.plugin.restoring.file_states import Overlay
from paramspec_lint.plugin.restoring.memory import Memory
from paramspec_lint.plugin.restoring.planting import Hook, Planter
from paramspec_lint.plugin.restoring.restorer import Restorer


class Restoration:
    def __init__(self, options: Options, overlay: Overlay) -> None:
        folder = None if options.cache_dir == os.devnull else options.cache_dir
        real = {os.path.realpath(path): content for path, content in overlay.items()}
        self.memory = Memory(folder, _search_path(options), real)
        self.restorer = Restorer(self.memory)
        self.hooks: dict[str, Hook] = {}

    def plant(self, nodes: list[FunctionNode], checker: TypeChecker) -> None:
        planter = Planter(self.restorer, self.hooks, checker)
        for node in nodes:
            planter.plant(node)


def _search_path(options: Options) -> list[str]:
    """As mypy's own, less its stubs."""
    installed = [folder for part in get_search_dirs(options.python_executable) for folder in part]
    folders = [*mypy_path(), *options.mypy_path, os.getcwd(), *installed]
    return list(dict.fromkeys(map(os.path.realpath, folders)))
