"""`g(*A, **K)`: call a function that passes its arguments on, with `F` in its callee's place."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from paramspec_lint.analysis.code.names import is_overload
from paramspec_lint.analysis.code.scopes import Binding, Scope
from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.analysis.experiments.probes import OPAQUE, Probe, probe
from paramspec_lint.analysis.interpreter import variables
from paramspec_lint.analysis.interpreter.values import PLAIN_FUNCTION, Origin, Place, unknown
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import types
from paramspec_lint.model.effects import Result
from paramspec_lint.model.forwarding import Callee, Forwarding, Root
from paramspec_lint.model.passing import Passing
from paramspec_lint.source import tree

_MOST_CALLEES = 3


def forwarding_of(function: Scope) -> Forwarding | None:
    """Return None unless the function spreads its `*args` or `**kwargs`, or a copy, in a call."""
    spreading = [call for call in function.nodes(ast.Call) if _spread_in(call)]
    calls: dict[Callee, list[ast.Call]] = defaultdict(list)
    for call in reversed(spreading):
        if callee := _callee_of(call, function):
            calls[callee].append(call)
    if not _expects_a_rejection(function):
        for callee in list(calls)[:_MOST_CALLEES]:
            others = [call for other in calls if other != callee for call in calls[other]]
            if found := _proven(function, callee, calls[callee], others):
                return found
    spread = {name for call in spreading for name in _spread_in(call)}
    if spread.isdisjoint(_starred(function)):
        return None
    return Forwarding()


def _spread_in(call: ast.Call) -> set[str]:
    """Return the names in what a call spreads with `*` or `**`."""
    values = [each.value for each in call.args if isinstance(each, ast.Starred)]
    values += [each.value for each in call.keywords if each.arg is None]
    return {name for value in values for name in tree.names_in(value)}


def _starred(function: Scope) -> list[str]:
    return [each.arg for each in (function.arguments.vararg, function.arguments.kwarg) if each]


def _callee_of(call: ast.Call, function: Scope) -> Callee | None:
    node, names = call.func, tuple[str, ...]()
    while isinstance(node, ast.Attribute):
        names = (node.attr, *names)
        node = node.value
    if any(name.startswith("__") and not name.endswith("__") for name in names):
        return None  # Python renames it for each class, and mypy does not.
    match node:
        case ast.Call(ast.Name("super"), []) if len(names) == 1:
            return Callee(Root.SUPER, ("", *names))
        case ast.Call(ast.Name("super"), [ast.Name(cls), receiver]) if len(names) == 1:
            if _is_receiver(receiver, function):
                return Callee(Root.SUPER, (cls, *names))
        case ast.Name() if _is_receiver(node, function):
            return Callee(Root.RECEIVER, names)
        case ast.Name(name) if _is_a_fixed_parameter(name, function) and not names:
            return Callee(Root.PARAMETER, (name,))
        case ast.Name(name) if _is_a_fixed_global(node, function):
            starts_with_it = bool(call.args) and _is_receiver(call.args[0], function)
            return Callee(Root.MODULE, (name, *names), starts_with_it)
    return None


def _is_receiver(node: ast.expr, function: Scope) -> bool:
    name = function.receiver and function.receiver.arg
    return bool(name and tree.is_name(node, name) and _is_a_fixed_parameter(name, function))


def _is_a_fixed_parameter(name: str, function: Scope) -> bool:
    nodes = [binding.node for binding in function.all_bindings_of(name)]
    return len(nodes) == 1 and nodes[0] in tree.named_parameters(function.arguments)


def _is_a_fixed_global(node: ast.Name, function: Scope) -> bool:
    module = function.module
    if function.owner(node.id) is not module.scope or node.id in module.reassigned:
        return False
    # `import a.b` and `import a.c` both bind `a`, and to the same module.
    bindings = [b for b in module.scope.bindings.get(node.id, []) if not is_overload(b)]
    return len(bindings) == 1 or all(isinstance(each.statement, ast.Import) for each in bindings)


def _expects_a_rejection(function: Scope) -> bool:
    """Return True if it catches `TypeError`, and so may serve calls that its callee refuses."""
    caught = [handler.type for handler in function.nodes(ast.ExceptHandler) if handler.type]
    caught += [item.context_expr for item in function.nodes(ast.withitem)]
    return any("TypeError" in tree.names_in(each) for each in caught)


def _proven(
    function: Scope, callee: Callee, calls: list[ast.Call], others: list[ast.Call]
) -> Forwarding | None:
    unread = {*_bystanders(function, calls + others), *(call.func for call in others)}
    found = _probe(function, calls, unread)
    if found is None or found.effect.obstacle or _serves_other_calls(found, function, calls):
        return None
    layers = found.effect.parameters.in_full
    counts = {len(forward.arguments.plain) for forward in found.log.forwards}
    if layers is None or len(counts) != 1:
        return None
    [passing] = layers or [Passing()]
    if not (passing.has_args or passing.has_kwargs) or len(passing.named) != len(found.log.named):
        return None
    if any(isinstance(each, ast.withitem) for each in function.all_ancestors(unread)):
        return Forwarding(callee, passing)  # That manager may end an error, and so give None.
    return Forwarding(callee, passing, _from_the_callee(found.effect.result))


def _probe(function: Scope, calls: list[ast.Call], unread: set[ast.expr]) -> Probe | None:
    machine, place = Interpreter(function), Place(function.definition, function)
    machine.stand_ins |= {node: unknown(Place(node, function)) for node in unread}
    machine.stand_ins |= {call.func: PLAIN_FUNCTION for call in calls}
    arguments = OPAQUE
    if function.receiver:
        # It may be of any subclass, so none of its methods is known.
        arguments = OPAQUE.behind(unknown(place))
    elif function.outer.is_class and not function.has_decorator("staticmethod"):
        return None
    return probe(machine, variables.defined(machine, function), place, arguments)


def _bystanders(function: Scope, calls: list[ast.Call]) -> Iterator[ast.Name]:
    """Yield the globals that have no part in the arguments. Reading them would take most time."""
    uses = [node for name in _starred(function) for node, _ in function.uses(name)]
    edits = (use for use in uses if not any(each in calls for each in function.ancestors(use)))
    involved = {each for each in function.all_ancestors(edits) if isinstance(each, ast.expr)}
    module = function.module.scope
    for node in function.nodes(ast.Name):
        if function.owner(node.id) is module and involved.isdisjoint(function.ancestors(node)):
            if not all(map(_imports_the_standard_library, module.bindings.get(node.id, []))):
                yield node


def _imports_the_standard_library(binding: Binding) -> bool:
    match binding.statement, binding.node:
        case (ast.ImportFrom(str(name), level=0), _) | (ast.Import(), ast.alias(name)):
            return is_standard(name)
    return False


def _serves_other_calls(found: Probe, function: Scope, calls: list[ast.Call]) -> bool:
    """Return True unless each way round the callee is blind to the arguments, and drops them."""
    if found.skips is None:
        return False
    if any(source.origin is Origin.SHAPE for source in found.skips):
        return True
    uses = (use for name in _starred(function) for use in function.uses(name))
    return not all(_is_harmless(node, scope, calls) for node, scope in uses)


def _is_harmless(use: ast.Name, scope: Scope, calls: list[ast.Call]) -> bool:
    match scope.parents[use]:
        case ast.Attribute(_, "pop" | "setdefault") | ast.Subscript(ctx=ast.Store()):
            return True
    return any(holder in calls for holder in scope.ancestors(use))


def _from_the_callee(result: Result) -> Result | None:
    if result.obstacle or types.R not in types.variables(result.gives):
        return None
    return result
