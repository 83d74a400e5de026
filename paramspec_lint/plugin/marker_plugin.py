"""Give a subclass the hook that mypy lacks: one call for each function, once its type is final.

`builtins.str` is looked up as the analysis of each module starts, in every mode of mypy. That is
the moment to plant markers, which the checker later hands to `get_function_hook`.
"""

import contextlib
import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NoReturn

from mypy.checker import TypeChecker
from mypy.errors import CompileError
from mypy.nodes import MypyFile, TypeInfo
from mypy.options import Options
from mypy.plugin import AnalyzeTypeContext, FunctionContext, Plugin, ReportConfigContext
from mypy.semanal import SemanticAnalyzer
from mypy.typeanal import TypeAnalyser
from mypy.types import Instance, NoneType, Type, UninhabitedType
from mypy.version import __version__ as mypy_version

from paramspec_lint.baseline.observations import Definition
from paramspec_lint.plugin import markers
from paramspec_lint.plugin.applying import unobserved
from paramspec_lint.plugin.assignments import decorates, take_signature
from paramspec_lint.plugin.decorator_bodies import DecoratorBodies
from paramspec_lint.plugin.functions import Found, FunctionNode, find_functions, may_be_decorated
from paramspec_lint.plugin.outline import Outline
from paramspec_lint.plugin.settings import PluginSettings
from paramspec_lint.project.locations import is_installed, is_standard_library

if TYPE_CHECKING:
    from paramspec_lint.plugin.restoring.forwarders import SignatureHook
    from paramspec_lint.plugin.restoring.restoration import Restoration

OUT_OF_DATE = "out of date"
"""A key that no module has in mypy's cache."""
UNANSWERED = (
    f"mypy {mypy_version} did not call a hook that the plugin relies on, so decorators were not "
    "checked; upgrade paramspec-lint, or list it first in `plugins`"
)
_AHEAD = "paramspec_lint.ahead"


def start_restoring(
    options: Options, settings: PluginSettings, overlay: Mapping[str, bytes | None]
) -> "Restoration":
    # Only those who turn the setting on pay for its imports.
    from paramspec_lint.plugin.restoring.restoration import Restoration

    return Restoration(options, settings, overlay)


class MarkerPlugin(Plugin):
    marker_name = "paramspec_lint.marker"
    wants_unchecked_bodies = False
    wants_every_module = True
    """Otherwise one without wanted functions gets no marker, and is not visited."""
    settings: PluginSettings
    bodies: DecoratorBodies
    _analyzer: SemanticAnalyzer | None = None
    _outline: Outline | None = None
    restoration: "Restoration | None" = None
    """Set by a subclass if `restore-types` is on."""

    # For subclasses.

    def wants_module(self, tree: MypyFile, silenced: bool) -> bool:
        raise NotImplementedError

    def wanted_functions(self, tree: MypyFile, nodes: Found) -> Found:
        """Of functions that share a name, all or none."""
        raise NotImplementedError

    def cache_key(self, path: str) -> str:
        """Whatever else the result for a file depends on."""
        raise NotImplementedError

    def visit_module(self, checker: TypeChecker) -> None:
        raise NotImplementedError

    def visit_function(
        self, node: FunctionNode, definition: Definition, checker: TypeChecker
    ) -> None:
        raise NotImplementedError

    def is_project_file(self, path: str) -> bool:
        return not is_standard_library(path) and not is_installed(path, self.settings.root)

    def restored_key(self, path: str) -> str:
        return self.restoration.memory.key_for(path) if self.restoration else ""

    def outline(self, checker: TypeChecker) -> Outline:
        # Only the latest is kept, so that mypy can free the other trees.
        tree = checker.tree
        if self._outline is None or not self._outline.is_of(tree):
            nodes = self._planted.pop(tree.fullname, None)
            if nodes is None:
                nodes = self._functions(tree, checker.options)
            self._outline = Outline(tree, nodes)
        return self._outline

    # mypy's hooks.

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        super().set_modules(modules)
        self._started: set[str] = set()
        self._planted: dict[str, Found] = {}
        self._alarm_name = f"{self.marker_name}.module"
        self._hooks = {
            self.marker_name: self._at_marker,
            self._alarm_name: self._at_module_marker,
            _AHEAD: self._ahead_of_decorators,
        }

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        if fullname != "builtins.str":
            return None
        if self._analyzer is None:
            return self._meet_analyzer if self._builtin("str") else None
        self._plant(self._analyzer)
        return None

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        if self.restoration and fullname in self.restoration.hooks:
            return self.restoration.hooks[fullname]
        return self._hooks.get(fullname)

    def get_function_signature_hook(self, fullname: str) -> "SignatureHook | None":
        if self.restoration is None:
            return None
        return self.restoration.forwarders.hook(self._modules or {}, fullname)

    def get_method_signature_hook(self, fullname: str) -> "SignatureHook | None":
        if self.restoration is None:
            return None
        cls, _, name = fullname.rpartition(".")
        return self.restoration.forwarders.hook(self._modules or {}, cls, name)

    def get_class_decorator_hook_2(self, fullname: str) -> None:
        # Without a cache, `report_config_data` is not called, but `builtins` always leads here.
        if self._analyzer is None:
            _not_called()

    def report_config_data(self, ctx: ReportConfigContext) -> str | None:
        if not self.is_project_file(ctx.path):
            return None
        if not ctx.is_check and ctx.id not in self._started:
            _not_called()
        if ctx.is_check and self.bodies.have_changed_for(ctx.path):
            return OUT_OF_DATE
        return self.cache_key(ctx.path) + self.restored_key(ctx.path)

    # The mechanism.

    def _meet_analyzer(self, ctx: AnalyzeTypeContext) -> Type:
        """Answer one lookup, to get hold of the object that knows the current module."""
        if not isinstance(ctx.api, TypeAnalyser) or not isinstance(ctx.api.api, SemanticAnalyzer):
            _not_called()
        self._analyzer = ctx.api.api
        self._hide_markers_from_other_plugins(self._analyzer.plugin)
        self._plant(self._analyzer)
        string = self._builtin("str")
        assert string
        string.set_line(ctx.type)
        return string

    def _hide_markers_from_other_plugins(self, chain: Plugin) -> None:
        """The first plugin that answers a hook wins, and some answer for every name."""
        for other in getattr(chain, "_plugins", ()):
            if isinstance(other, MarkerPlugin):
                break
            with contextlib.suppress(AttributeError):  # It is compiled. The alarm will tell.
                other.get_function_hook = functools.partial(_unless_ours, other.get_function_hook)

    def _plant(self, analyzer: SemanticAnalyzer) -> None:
        tree = analyzer.cur_mod_node
        # Once this name is defined, mypy may be in the middle of the module's statements.
        if "__name__" in tree.names:
            return
        self._started.add(tree.fullname)
        # mypyc would try to compile the markers.
        if analyzer.options.mypyc or not self.is_project_file(tree.path):
            return
        self.bodies.forget(tree.path)
        silenced = tree.path in analyzer.errors.ignored_files or analyzer.options.ignore_errors
        if not (self._builtin("function") and self._builtin("object")):
            return
        functions = functools.cache(lambda: self._functions(tree, analyzer.options))
        # Other modules see the types of one that is silenced.
        if self.restoration and not tree.is_stub:
            self.restoration.memory.enrol(tree.path)
            decorated = list(filter(may_be_decorated, functions()))
            if decorated:
                written = (each for each in decorated if isinstance(each, FunctionNode))
                inner = [each.anchor for each in written if each.is_nested and each.checked]
                markers.plant_ahead(_AHEAD, tree, inner, analyzer)
        if not self.wants_module(tree, silenced) or markers.has_alarm(self._alarm_name, tree):
            return
        nodes = functions()
        if nodes or self.wants_every_module:
            anchors = [node.anchor for node in nodes if node.reachable]
            markers.plant_after(self.marker_name, anchors, analyzer)
            markers.plant_alarm(self._alarm_name, tree, analyzer)
        # The daemon swaps nodes for their older selves before it checks them.
        if nodes and not analyzer.options.fine_grained_incremental:
            self._planted[tree.fullname] = nodes

    def _functions(self, tree: MypyFile, options: Options) -> Found:
        nodes = find_functions(tree, options.check_untyped_defs, self.wants_unchecked_bodies)
        return self.wanted_functions(tree, nodes)

    def _at_module_marker(self, ctx: FunctionContext) -> Type:
        assert isinstance(ctx.api, TypeChecker)
        self.visit_module(ctx.api)
        return NoneType()

    def _ahead_of_decorators(self, ctx: FunctionContext) -> Type:
        checker = ctx.api
        assert isinstance(checker, TypeChecker)
        if checker.binder.is_unreachable():
            return UninhabitedType()
        if self.restoration:
            outline = self.outline(checker)
            # The daemon checks a function's body by itself, so that has markers of its own.
            if checker.return_types:
                nodes = [node for node, _ in outline.at(ctx.context)]
            else:
                nodes = [node for node in outline.nodes if not node.is_nested]
            self.restoration.plant([node for node in nodes if node.reachable], checker)
        return NoneType()

    def _at_marker(self, ctx: FunctionContext) -> Type:
        checker = ctx.api
        assert isinstance(checker, TypeChecker)
        if checker.binder.is_unreachable():
            return UninhabitedType()  # mypy does not warn of a call that never returns.
        if not checker.current_node_deferred:
            for node, definition in self.outline(checker).at(ctx.context):
                if self._is_function(node, checker):
                    self.visit_function(node, definition, checker)
        return NoneType()

    def _is_function(self, node: FunctionNode, checker: TypeChecker) -> bool:
        """Return True unless the node is an assignment of something else than a function."""
        if not node.assigned:
            return True
        root, bare = self.settings.root, self.outline(checker).bare_decorators
        read = functools.partial(self.bodies.tree, checker.tree.path)
        with unobserved(checker):
            return take_signature(node, checker) and all(
                decorates(each, checker, root, bare, read) for each in node.assigned.applications
            )

    def _builtin(self, name: str) -> Instance | None:
        builtins = (self._modules or {}).get("builtins")
        symbol = builtins.names.get(name) if builtins else None
        return Instance(symbol.node, []) if symbol and isinstance(symbol.node, TypeInfo) else None


def _unless_ours(get_hook: Callable[[str], object], fullname: str) -> object:
    if fullname.startswith("paramspec_lint."):
        return None
    return get_hook(fullname)


def _not_called() -> NoReturn:
    raise CompileError([f"paramspec-lint: error: {UNANSWERED}"])
