"""Walk a function's paths: which values reach each statement, and how the function can end."""

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from typing import NamedTuple, Protocol

from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.narrowing import Trait, proven
from paramspec_lint.analysis.code.retries import LastRound, last_round
from paramspec_lint.analysis.code.scopes import Binding, Scope
from paramspec_lint.model import standard
from paramspec_lint.source import tree


class Exit(Enum):
    """Whether a call comes back."""

    RETURNS = auto()
    PERHAPS_NEVER = auto()
    NEVER = auto()
    NEVER_AND_SAYS_SO = auto()


class Swallowing(IntEnum):
    """Whether a `with` can end an error and carry on."""

    NO = 0
    PERHAPS = 1
    """It catches the error, and then runs unknown code that may raise another."""
    YES = 2


class Surroundings(Protocol):
    """What a function's paths depend on outside its own body."""

    def exit_of(self, call: ast.expr, scope: Scope) -> Exit: ...

    def swallows(self, manager: ast.expr, scope: Scope) -> Swallowing: ...

    def exit_of_manager(self, manager: ast.expr, scope: Scope) -> Exit: ...


class Reaching(NamedTuple):
    binding: Binding
    traits: frozenset[Trait] = frozenset()


@dataclass(frozen=True)
class PathState:
    variables: Mapping[str, frozenset[Reaching]]
    doubt: ast.stmt | None = None
    """The statement that may stop every path to here."""
    last_round: LastRound | None = None


@dataclass
class _Loop:
    breaks: list[PathState | None] = field(default_factory=list)
    continues: list[PathState | None] = field(default_factory=list)


def _joined(states: Iterable[PathState | None]) -> PathState | None:
    live = [state for state in states if state]
    if len(live) < 2:
        return live[0] if live else None
    variables = dict(live[0].variables)
    for state in live[1:]:
        for name, reaches in state.variables.items():
            known = variables.get(name, reaches)
            variables[name] = reaches if known is reaches else known | reaches
    doubt = live[0].doubt if all(state.doubt for state in live) else None
    return PathState(variables, doubt, live[0].last_round)


class Flow:
    def __init__(self, scope: Scope, surroundings: Surroundings) -> None:
        self._scope = scope
        self._surroundings = surroundings
        self._made_by: dict[ast.AST, list[Binding]] = defaultdict(list)
        for bindings in scope.bindings.values():
            for binding in bindings:
                self._made_by[binding.statement].append(binding)
        self._before: dict[ast.AST, PathState] = {}
        self._loops: list[_Loop] = []
        self.handlers: dict[ast.ExceptHandler, Swallowing] = {}
        """Those that can run to their end."""
        self.has_doubtful_handler = False
        """One may or may not raise again."""
        self.outwits_checkers = False
        """A path was ruled out that a type checker believes in."""
        self.end = self._block(scope.body, self._bind(scope.node, PathState({})))
        """The state in which the function runs off its end, if it can."""

    @property
    def returns(self) -> list[ast.Return]:
        found = self._scope.statements
        return [node for node in found if isinstance(node, ast.Return) and node in self._before]

    def reaching(self, node: ast.AST, name: str) -> list[Reaching]:
        """The bindings of a local variable that can be its value where `node` stands."""
        steps = []
        for step in itertools.chain([node], self._scope.ancestors(node)):
            steps.append(step)
            if step in self._before:
                break
        else:
            return [Reaching(binding) for binding in self._scope.bindings.get(name, [])]
        state = self._before[steps[-1]]
        for inner, holder in itertools.pairwise(steps):
            if isinstance(holder, ast.IfExp) and inner is not holder.test:
                state = self._narrowed(state, holder.test, inner is holder.body)
        merged: dict[Binding, frozenset[Trait]] = {}
        for binding, traits in state.variables.get(name, ()):
            merged[binding] = merged.get(binding, traits) & traits
        return [Reaching(b, merged[b]) for b in self._scope.bindings.get(name, []) if b in merged]

    def traits(self, node: ast.AST, name: str) -> frozenset[Trait]:
        found = [reach.traits for reach in self.reaching(node, name)]
        return frozenset.intersection(*found) if found else frozenset()

    def _bind(self, statement: ast.AST, state: PathState) -> PathState:
        made = {b.name: frozenset({Reaching(b)}) for b in self._made_by.get(statement, ())}
        return replace(state, variables={**state.variables, **made}) if made else state

    def _maybe_after(self, block: Sequence[ast.AST], state: PathState) -> PathState:
        """The state once any part of a block has run."""
        variables = dict(state.variables)
        for statement in tree.statements(block):
            for binding in self._made_by.get(statement, ()):
                known = variables.get(binding.name, frozenset())
                variables[binding.name] = known | {Reaching(binding)}
        return replace(state, variables=variables)

    def _narrowed(self, state: PathState, test: ast.expr, outcome: bool) -> PathState:
        variables = dict(state.variables)
        for name, trait in proven(test, outcome, self._scope):
            if name in variables:
                variables[name] = frozenset(
                    Reaching(binding, traits | {trait})
                    for binding, traits in variables[name]
                    if trait is not Trait.NOT_NONE
                    or not (Trait.NONE in traits or tree.is_none(binding.value))
                )
        return replace(state, variables=variables)

    def _block(self, block: Sequence[ast.stmt], state: PathState | None) -> PathState | None:
        for statement in block:
            if state is None:
                break
            if state.last_round:
                state = replace(state, last_round=state.last_round.after(statement))
            else:
                self._before[statement] = state
            state = self._statement(statement, state, is_last=statement is block[-1])
        return state

    def _statement(self, node: ast.stmt, state: PathState, is_last: bool) -> PathState | None:
        if isinstance(node, ast.Return | ast.Raise):
            return None
        if isinstance(node, ast.Break | ast.Continue) and self._loops:
            loop = self._loops[-1]
            (loop.breaks if isinstance(node, ast.Break) else loop.continues).append(state)
            return None
        if isinstance(node, ast.For | ast.AsyncFor | ast.While):
            return self._loop(node, state)
        state = self._bind(node, state)
        if isinstance(node, ast.If):
            return _joined(
                self._block(block, self._branch(node, state, outcome))
                for block, outcome in ((node.body, True), (node.orelse, False))
            )
        if isinstance(node, ast.Assert):
            return self._branch(node, state, True)
        if isinstance(node, ast.With | ast.AsyncWith):
            return self._with(node, state)
        if isinstance(node, ast.Match):
            return self._match(node, state)
        if hasattr(node, "handlers"):
            return self._try(vars(node), state)
        if isinstance(node, ast.Expr) and is_last:
            return self._after(node, self._surroundings.exit_of(node.value, self._scope), state)
        return state

    def _after(self, node: ast.stmt, ending: Exit, state: PathState) -> PathState | None:
        self.outwits_checkers |= ending is Exit.NEVER
        if ending is Exit.RETURNS:
            return state
        return replace(state, doubt=node) if ending is Exit.PERHAPS_NEVER else None

    def _branch(
        self, node: ast.If | ast.Assert, state: PathState, outcome: bool
    ) -> PathState | None:
        decided = bool(node.test.value) if isinstance(node.test, ast.Constant) else None
        if state.last_round and decided is None:
            decided = state.last_round.decide(node.test)
            if decided is None and state.last_round.concerns(node.test):
                state = replace(state, doubt=node) if _raises_within(node) else state
        if decided is not None and decided != outcome:
            return None
        return self._narrowed(state, node.test, outcome)

    def _round(
        self, body: list[ast.stmt], state: PathState
    ) -> tuple[PathState | None, PathState | None]:
        """The states in which one round of a loop goes on, and breaks out."""
        self._loops.append(_Loop())
        end = self._block(body, state)
        loop = self._loops.pop()
        return _joined([end, *loop.continues]), _joined(loop.breaks)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, state: PathState) -> PathState | None:
        start = self._bind(node, self._maybe_after(node.body, state))
        again, broken = self._round(node.body, start)
        exhausted = _joined([self._bind(node, state), again])
        if isinstance(node, ast.While):
            if isinstance(node.test, ast.Constant) and node.test.value:
                return broken
            exhausted = exhausted and self._narrowed(exhausted, node.test, False)
        elif callee_name(node.iter, self._scope) in standard.ENDLESS:
            self.outwits_checkers = True
            return broken
        if exhausted and not state.last_round and _raises_within(node):
            exhausted = self._after_retries(node, start, exhausted)
        return _joined([self._block(node.orelse, exhausted), broken])

    def _after_retries(
        self, node: ast.For | ast.AsyncFor | ast.While, start: PathState, exhausted: PathState
    ) -> PathState | None:
        """A loop that raises on its last round never runs out."""
        last = last_round(node, self._scope)
        if last is None:
            return replace(exhausted, doubt=node)
        again, _ = self._round(node.body, replace(start, last_round=last))
        self.outwits_checkers |= again is None
        if again and not again.doubt and _raises_on_a_count(node, last):
            return replace(exhausted, doubt=node)
        return again and replace(exhausted, doubt=again.doubt)

    def _with(self, node: ast.With | ast.AsyncWith, state: PathState) -> PathState | None:
        end = self._block(node.body, state)
        managers = (item.context_expr for item in node.items)
        swallowing = max(self._surroundings.swallows(each, self._scope) for each in managers)
        if not swallowing:
            return end
        if swallowing is Swallowing.PERHAPS:
            self.has_doubtful_handler = True
            state = replace(state, doubt=node)
        return _joined([end, self._maybe_after(node.body, state)])

    def _match(self, node: ast.Match, state: PathState) -> PathState | None:
        ends = [self._block(case.body, self._bind(case, state)) for case in node.cases]
        last = node.cases[-1]
        catches_all = isinstance(last.pattern, ast.MatchAs) and not last.pattern.pattern
        return _joined(ends if catches_all and not last.guard else [*ends, state])

    def _handler(self, node: ast.ExceptHandler, state: PathState) -> PathState | None:
        end, last = self._block(node.body, self._bind(node, state)), node.body[-1]
        for item in last.items if isinstance(last, ast.With | ast.AsyncWith) else ():
            ending = self._surroundings.exit_of_manager(item.context_expr, self._scope)
            end = end and self._after(last, ending, end)
        return end

    def _try(self, parts: Mapping[str, list[ast.stmt]], state: PathState) -> PathState | None:
        """Takes the node's fields, as `try` with `except*` is a class that Python 3.10 lacks."""
        ends = [self._block(parts["orelse"], self._block(parts["body"], state))]
        failed = self._maybe_after(parts["body"], state)
        for step in parts["body"][:1] if failed.last_round else ():
            failed = replace(failed, last_round=failed.last_round and failed.last_round.after(step))
        handlers: Sequence[ast.AST] = parts["handlers"]
        for handler in handlers:
            assert isinstance(handler, ast.ExceptHandler)
            ends.append(handled := self._handler(handler, failed))
            if handled:
                is_doubtful = handled.doubt is not failed.doubt
                self.handlers[handler] = Swallowing.PERHAPS if is_doubtful else Swallowing.YES
                self.has_doubtful_handler |= is_doubtful
        anywhere = self._maybe_after([*handlers, *parts["orelse"]], failed)
        end = _joined(ends)
        if self._block(parts["finalbody"], anywhere) is None or end is None:
            return None
        for step in parts["finalbody"] if end.last_round else ():
            end = replace(end, last_round=end.last_round and end.last_round.after(step))
        return self._maybe_after(parts["finalbody"], end)


def _raises_within(node: ast.stmt) -> bool:
    return any(isinstance(inner, ast.Raise) for inner in tree.statements([node]))


def _raises_on_a_count(loop: ast.stmt, last: LastRound) -> bool:
    """Whether some counter other than the loop's own may end the retries."""
    inside = list(tree.statements([loop]))
    counted = {tree.last_name(n.target) for n in inside if isinstance(n, ast.AugAssign)}
    return any(
        isinstance(node, ast.If)
        and _raises_within(node)
        and tree.names_in(node.test) & (counted - {last.counter})
        for node in inside
    )
