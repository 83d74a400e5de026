"""The second fact: how what callers get relates to what the function returns."""

import ast

from paramspec_lint.analysis.code.evident import evident_type
from paramspec_lint.analysis.code.exits import flow_of, is_generator
from paramspec_lint.analysis.code.flow import Reaching
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.narrowing import Trait
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Binding, Scope, Use, position
from paramspec_lint.analysis.code.tracking import conditions_over, only_value, reaching
from paramspec_lint.analysis.forwarding import helper_types
from paramspec_lint.analysis.forwarding.caches import stored_values
from paramspec_lint.analysis.forwarding.helper_types import (
    ASYNC_ENTERED,
    ASYNC_ITEM,
    AWAITED,
    CALLED,
    ENTERED,
    FIRST_ARGUMENT,
    ITEM,
    STAND_INS,
)
from paramspec_lint.analysis.forwarding.routes import Forward, Roles, Route, find_forwards
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.model.types import ANY, NEVER, NONE, Type
from paramspec_lint.source import tree
from paramspec_lint.source.text import Located

_Container = ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ListComp
_FUTURE = "concurrent.futures.Future"
_COLLECTORS = {f"builtins.{name}": name for name in ("list", "set", "frozenset", "tuple")}
_COLLECTORS["builtins.sorted"] = "list"


class Evaluation:
    """The type of what one forwarding function returns, in terms of the stand-ins."""

    def __init__(self, roles: Roles, forwards: list[Forward]) -> None:
        self._roles = roles
        self._forwards = {forward.call: forward for forward in forwards}
        self._open: set[object] = set()
        self.obstacle: Obstacle | None = None
        self.unknowns: list[Use] = []
        """Returned values of which nothing is known."""
        self.checkable = True
        """A checker will come to the same type for the body."""
        self.needs_bare_return = False
        """Some path ends in a way that a checker allows only under `Any` or `None`."""
        self.consumed: set[ast.AST] = set()
        """Expressions whose type went into the answer."""
        self.holders: set[tuple[str, Scope]] = set()
        """Variables that hold what the function gave."""
        self.drops_none = False
        self.may_pass_none = False
        """Whether such a variable is handed on after a test for None, and without one."""
        self.body = self._body(roles.scope)

    @property
    def call(self) -> Type:
        return self._as_called(self._roles.scope, self.body)

    def _as_called(self, function: Scope, body: Type) -> Type:
        is_coroutine = isinstance(function.node, ast.AsyncFunctionDef) and not is_generator(
            function
        )
        return types.coroutine(body) if is_coroutine else body

    def _unknown(self, node: Located, scope: Scope, phrase: str = "has no evident type") -> Type:
        self.obstacle = self.obstacle or obstacle_at(node, scope, phrase)
        if isinstance(node, ast.expr):
            self.unknowns.append((node, scope))
        return ANY

    def _body(self, function: Scope) -> Type:
        if is_generator(function):
            return self._generator(function)
        flow = flow_of(function)
        found = [self._type(node.value, function) if node.value else NONE for node in flow.returns]
        if flow.end and flow.end.doubt and set(found) - {NONE}:
            found.append(
                self._unknown(flow.end.doubt, function, "may or may not let it return None")
            )
        elif flow.end:
            found.append(NONE)
        result = types.union(found)
        bare = flow.end or flow.outwits_checkers or not all(n.value for n in flow.returns)
        self.checkable &= ANY not in types.members(result)[1:]
        if bare and result not in (NONE, ANY):
            self.checkable, self.needs_bare_return = False, True
        return result

    def _generator(self, function: Scope) -> Type:
        points = function.nodes(ast.Yield)
        relays = function.nodes(ast.YieldFrom)
        items = [self._type(point.value, function) if point.value else NONE for point in points]
        items += [self._item(relay.value, function, ITEM) for relay in relays]
        # `yield from` hands on whatever is sent, and may be given something back.
        listens = any(not isinstance(function.parents[p], ast.Expr) for p in points)
        listens |= bool(relays)
        sent = ANY if listens else NONE
        if isinstance(function.node, ast.AsyncFunctionDef):
            return types.generic("AsyncGenerator", types.union(items), sent)
        returns = any(node.value for node in flow_of(function).returns)
        return types.generic("Generator", types.union(items), sent, ANY if returns else NONE)

    def _type(self, node: ast.expr, scope: Scope) -> Type:
        node = without_cast(node, scope)
        self.consumed.add(node)
        if isinstance(node, ast.IfExp):
            return types.union(self._type(branch, scope) for branch in tree.branches(node))
        if isinstance(node, ast.NamedExpr):
            return self._type(node.value, scope)
        if isinstance(node, ast.Await):
            return self._awaited(node.value, scope)
        if isinstance(node, ast.Name):
            return self._variable(node, scope)
        if isinstance(node, _Container):
            return self._container(node, scope)
        found = self._call(node, scope) if isinstance(node, ast.Call) else None
        found = found or self._remembered(node, scope) or evident_type(node, scope)
        return found or self._unknown(node, scope)

    def _quietly(self, node: ast.expr, scope: Scope) -> Type:
        """For a part of a value, where `Any` does little harm."""
        before = self.obstacle
        found = types.absorbed(self._type(node, scope))
        self.obstacle = before
        return found

    def _common(self, nodes: list[ast.expr], scope: Scope) -> Type:
        found = {self._quietly(node, scope) for node in nodes}
        return found.pop() if len(found) == 1 else ANY

    def _container(self, node: _Container, scope: Scope) -> Type:
        if isinstance(node, ast.Dict):
            keys = [key for key in node.keys if key]
            sides = (keys, node.values) if len(keys) == len(node.keys) else ([], [])
            return types.generic("dict", *(self._common(side, scope) for side in sides))
        if not isinstance(node, ast.Tuple):
            elements = [node.elt] if isinstance(node, ast.ListComp) else node.elts
            return types.generic(
                "set" if isinstance(node, ast.Set) else "list", self._common(elements, scope)
            )
        items = [self._quietly(item, scope) for item in node.elts]
        if not items or any(isinstance(item, ast.Starred) for item in node.elts):
            return types.generic("tuple", ANY, types.ELLIPSIS)
        return types.generic("tuple", *items)

    def _awaited(self, node: ast.expr, scope: Scope) -> Type:
        found = []
        for term in types.members(self._type(node, scope)):
            inner = types.arguments_of(term, *types.AWAITABLES)
            found.append(inner[-1] if inner else AWAITED if term == CALLED else ANY)
        return self._unknown(node, scope) if ANY in found else types.union(found)

    def _item(self, node: ast.expr, scope: Scope, stand_in: Type) -> Type:
        return stand_in if self._type(node, scope) == CALLED else self._unknown(node, scope)

    def _call(self, call: ast.Call, scope: Scope) -> Type | None:
        if forward := self._forwards.get(call):
            return self._forwarded(forward)
        if isinstance(call.func, ast.Attribute) and call.func.attr == "result":
            if waited := types.arguments_of(self._quietly(call.func.value, scope), _FUTURE):
                return waited[0]
        if not call.args:
            return self._thunk(call.func, scope)
        return self._standard_call(callee_name(call, scope), call, scope)

    def _standard_call(self, name: str, call: ast.Call, scope: Scope) -> Type | None:
        first, count = call.args[0], len(call.args)
        if name in ("copy.copy", "copy.deepcopy"):
            return self._type(first, scope)
        if name in standard.AWAITS_AT_ONCE:
            self.checkable = False
            return self._awaited(first, scope)
        if name in standard.SCHEDULES:
            self.checkable &= name == "asyncio.wait_for"
            return types.generic(standard.SCHEDULES[name], self._awaited(first, scope))
        if (name, count) == (standard.RUN_IN_EXECUTOR, 2):
            return self._later("asyncio.Future", call.args[1], scope)
        if (name, count) == (standard.SUBMIT, 1):
            return self._later(_FUTURE, first, scope)
        if (name, count) == (standard.TO_THREAD, 1):
            return self._later("Coroutine", first, scope)
        if name not in _COLLECTORS:
            return None
        # `sorted` needs items that compare, which a type variable does not promise.
        relayed = name != "builtins.sorted" and self._quietly(first, scope) == CALLED
        more = [types.ELLIPSIS] if name == "builtins.tuple" else []
        return types.generic(_COLLECTORS[name], ITEM if relayed else ANY, *more)

    def _later(self, holder: str, thunk: ast.expr, scope: Scope) -> Type | None:
        result = self._thunk(thunk, scope)
        self.checkable = False
        if result and holder == "Coroutine":
            return types.coroutine(result)
        return result and types.generic(holder, result)

    def _forwarded(self, forward: Forward) -> Type:
        if forward.route in (Route.DIRECT, Route.IN_PLACE):
            return CALLED
        if forward.route is Route.THREAD:
            return types.coroutine(CALLED)
        if forward.route is Route.FUTURE:
            self.checkable = False
            return types.generic(_FUTURE, CALLED)
        if forward.helper is None:
            return self._unknown(forward.call, forward.scope)
        helper = forward.helper
        inner = Evaluation(helper, find_forwards(helper))
        nearby = forward.route is Route.HELPER and helper.scope.module is forward.scope.module
        self.checkable &= nearby and inner.checkable
        if inner.obstacle or not inner._forwards:
            if declared := helper_types.declared_result(helper):
                return self._as_called(helper.scope, declared)
            self.obstacle = self.obstacle or inner.obstacle
        if not inner._forwards:
            return self._unknown(forward.call, forward.scope)
        self.unknowns += [(forward.call, forward.scope)] if inner.unknowns else []
        return inner.call

    def _thunk(self, node: ast.expr, scope: Scope) -> Type | None:
        """What calling this without arguments gives, if it is a delayed call of the function."""
        found = reaching(node, scope) if isinstance(node, ast.Name) else []
        node, scope = only_value(node, scope)
        if isinstance(node, ast.Call) and node in self._forwards:
            return CALLED if self._forwards[node].route is Route.PARTIAL else None
        inner = scope.child(node) if isinstance(node, ast.Lambda) else None
        if len(found) == 1 and isinstance(found[0].binding.node, tree.Function):
            inner = found[0].binding.scope.child(found[0].binding.node)
        if not inner or inner.decorators or inner in self._open:
            return None
        if inner is self._roles.scope or inner not in self._roles.scope.family:
            return None
        self._open.add(inner)
        result = self._as_called(inner, self._body(inner))
        self._open.discard(inner)
        self.checkable = False
        return result

    def _variable(self, node: ast.Name, scope: Scope) -> Type:
        if node.id == "NotImplemented":
            return NEVER  # As in typeshed: the interpreter takes it, and callers never see it.
        found = reaching(node, scope)
        if not found:
            return self._unknown(node, scope)
        doubt = _doubtful_none(found) if len(found) > 1 else None
        result = types.union(self._reached(r, node, scope) for r in found if r.binding is not doubt)
        if doubt:
            phrase = "may or may not still be None at the end"
            self.obstacle = self.obstacle or obstacle_at(doubt.node, doubt.scope, phrase)
            result = types.union([result, ANY])
        owner = found[0].binding.scope
        values = [b.value for b in owner.all_bindings_of(node.id) if not tree.is_none(b.value)]
        kinds = {type(value) for value in values}
        if len(types.members(result)) > 1 + (NONE in types.members(result)) or len(kinds) > 1:
            self.checkable = False
        if owner is not scope or found[0].binding.annotation:
            self.checkable = False
        if types.carried(result) and any(map(_is_given_an_attribute, owner.uses(node.id))):
            return self._unknown(node, scope, "has attributes that its class lacks")
        # A container may have been added to since it was made.
        touched = len(owner.uses(node.id)) > 1
        return types.union(_loosened(m) if touched else m for m in types.members(result))

    def _reached(self, reach: Reaching, node: ast.Name, scope: Scope) -> Type:
        binding = reach.binding
        if binding in self._open:
            return NEVER
        self._open.add(binding)
        found = self._bound(binding) or self._unknown(node, scope)
        self._open.discard(binding)
        if set(types.variables(found)) - {FIRST_ARGUMENT}:
            self.holders.add((binding.name, binding.scope))
        if Trait.NOT_NONE not in reach.traits:
            self.may_pass_none |= found in STAND_INS
        else:
            self.drops_none |= found in STAND_INS
            return types.union(member for member in types.members(found) if member != NONE)
        return found

    def _bound(self, binding: Binding) -> Type | None:
        statement, scope = binding.statement, binding.scope
        if binding.value:
            return self._type(binding.value, scope)
        if binding.node is self._roles.receiver:
            self.checkable = False
            return FIRST_ARGUMENT
        if isinstance(statement, ast.For | ast.AsyncFor) and statement.target is binding.node:
            stand_in = ITEM if isinstance(statement, ast.For) else ASYNC_ITEM
            return self._item(statement.iter, scope, stand_in)
        if isinstance(statement, ast.With | ast.AsyncWith):
            for item in statement.items:
                if item.optional_vars is binding.node:
                    stand_in = ENTERED if isinstance(statement, ast.With) else ASYNC_ENTERED
                    return self._item(item.context_expr, scope, stand_in)
        return None

    def _remembered(self, node: ast.expr, scope: Scope) -> Type | None:
        """`cache[key]` or `cache.get(key)`, where each decorated function has its own dict."""
        is_get = (
            isinstance(node, ast.Call) and tree.last_name(node) == "get" and len(node.args) == 1
        )
        holder = node.func if is_get and isinstance(node, ast.Call) else node
        if not isinstance(holder, ast.Attribute if is_get else ast.Subscript):
            return None
        assert isinstance(holder, ast.Attribute | ast.Subscript)
        stored = stored_values(holder.value, scope, self._roles.scope)
        if not stored:
            return None
        if holder.value in self._open:
            return NEVER
        self._open.add(holder.value)
        found = [self._type(value, where) for value, where in stored]
        self._open.discard(holder.value)
        self.checkable = False
        return types.union([*found, *([NONE] if is_get else [])])


def _is_given_an_attribute(use: Use) -> bool:
    holder = use[1].parents[use[0]]
    return isinstance(holder, ast.Attribute) and isinstance(holder.ctx, ast.Store)


def _loosened(term: Type) -> Type:
    if isinstance(term, types.Standard) and term.name in ("list", "set", "dict"):
        return types.generic(term.name, *(ANY for _ in term.args))
    return term


def _doubtful_none(found: list[Reaching]) -> Binding | None:
    """A starting `None` that survives only an empty loop, or a path that a flag later rules out."""
    start = next((r.binding for r in found if tree.is_none(r.binding.value)), None)
    if start is None or start is not found[0].binding:
        return None
    if flow_of(start.scope).has_doubtful_handler:
        return start
    for binding, _ in found[1:]:
        scope = binding.scope
        around = list(scope.ancestors(binding.node))
        if scope is not start.scope or any(isinstance(n, ast.For | ast.While) for n in around):
            return start
        tested = (name for t in conditions_over(binding.node, scope) for name in tree.names_in(t))
        if any(_is_a_flag(name, scope) for name in tested):
            return start
        for later in scope.nodes(ast.Raise):
            handled = any(isinstance(n, ast.ExceptHandler) for n in scope.ancestors(later))
            guarded = any(conditions_over(later, scope))
            if guarded and not handled and position(later) > position(binding.node):
                return start
    return None


def _is_a_flag(name: str, scope: Scope) -> bool:
    values = {getattr(binding.value, "value", None) for binding in scope.bindings.get(name, ())}
    return {True, False} <= values
