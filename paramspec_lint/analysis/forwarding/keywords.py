"""What a wrapper does to the keywords on their way from its callers to the function.

The order of the steps is not followed. Each thing that may happen only makes more calls valid.
"""

import ast

from paramspec_lint.analysis.code import calls
from paramspec_lint.analysis.code.imports import is_cast, without_cast
from paramspec_lint.analysis.code.names import callee_name
from paramspec_lint.analysis.code.scopes import Scope, position
from paramspec_lint.analysis.forwarding import escapes, keys
from paramspec_lint.analysis.forwarding.keys import keys_of
from paramspec_lint.analysis.forwarding.routes import Forward
from paramspec_lint.model import standard
from paramspec_lint.model.passing import Action, Key, KeywordUse, Part, renames
from paramspec_lint.source import tree

_MOST_HELPERS = 3
_SHOWS = standard.LOGS | {"builtins.print"}
_LEAVES_VALUES = _SHOWS | {
    f"builtins.{n}" for n in ("len", "dict", "list", "tuple", "set", "sorted")
}


class KeywordReader:
    """Follows the dicts that start as, or are made from, one parameter of a function."""

    def __init__(
        self, function: Scope, kwargs: str | None, forwards: list[Forward], depth: int = 0
    ) -> None:
        self._function, self._kwargs, self._depth = function, kwargs, depth
        self._calls = [forward.call for forward in forwards]
        self._followed: set[str] = set()
        self.uses: set[KeywordUse] = set()
        self.is_known = True
        self.reaches_function = False
        """Whether the caller's keywords are among those that are passed."""
        self.asked: set[Key] = set()
        """The keywords that are looked up."""
        self._stored: dict[ast.expr, ast.expr] = {}
        """For each value that becomes a keyword of the function, that keyword."""
        self._lookups: list[tuple[ast.expr, ast.expr, Scope]] = []

    def read_forward(self, forward: Forward) -> None:
        for keyword in forward.keywords:
            if keyword.arg:
                self._stored[keyword.value] = ast.Constant(keyword.arg)
                self._note(Action.ADDS, [keyword.arg])
            else:
                self._spread(keyword.value, forward.scope, Action.ADDS)

    def read_parameter(self) -> None:
        """The last step. Other dicts of keywords have been found by now."""
        if self._kwargs:
            self._variable(self._kwargs, self._function)
        for value, key, scope in self._lookups:
            self._value(value, key, scope, set())

    def _note(self, action: Action, found: list[Key]) -> None:
        is_weak = action in (Action.SETS, Action.ADDS)
        for key in found:
            self.uses.add(KeywordUse(Action.MAY_SET if is_weak and key is None else action, key))

    # The dicts.

    def _spread(self, node: ast.expr, scope: Scope, action: Action = Action.MAY_SET) -> None:
        """An expression whose items go to the function."""
        node = without_cast(node, scope)
        owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
        match node:
            case ast.Name(name) if owner and owner in self._function.family:
                self.reaches_function |= owner is self._function and name == self._kwargs
                self._variable(name, owner)
            case ast.Dict(names, values):
                for key, value in zip(names, values, strict=True):
                    if key:
                        self._store(key, value, scope, Action.MAY_SET)
                    else:
                        self._spread(value, scope)
            case ast.IfExp(_, left, right) | ast.BinOp(left, ast.BitOr(), right):
                self._spread(left, scope)
                self._spread(right, scope)
            case ast.Call(ast.Attribute(copied, "copy"), [], []):
                self._spread(copied, scope)
            case ast.Call() if callee_name(node, scope) == "builtins.dict":
                self._update(node, scope, Action.MAY_SET)
            case ast.DictComp(key, value, [loop]):
                self._copy_items(key, value, loop, loop.ifs, scope)
            case ast.Name() if not self._is_made_by_wrapper(node, scope):
                self._note(action, keys_of(node, scope, Part.ITEMS))
            case _:
                self.is_known = False

    def _is_made_by_wrapper(self, node: ast.Name, scope: Scope) -> bool:
        """Whether it may put the caller's keywords into a dict that it does not own."""
        owner = scope.owner(node.id)
        inside = [(n, s) for n, s in owner.uses(node.id) if s is scope] if owner else []
        return any(escapes.mutation_at(use, where) for use, where in inside if use is not node)

    def _variable(self, name: str, owner: Scope) -> None:
        if (mark := f"{owner.qualified_name}.{name}") in self._followed:
            return
        self._followed.add(mark)
        for binding in owner.all_bindings_of(name):
            statement = binding.statement
            value = statement.value if isinstance(statement, ast.AugAssign) else binding.value
            if value:
                self._spread(value, binding.scope)
            elif not (isinstance(binding.node, ast.arg) and name == self._kwargs):
                self.is_known = False
        for use, scope in owner.uses(name):
            if not escapes.comes_after(use, scope, self._calls):
                self._use(use, scope)

    def _use(self, use: ast.expr, scope: Scope) -> None:
        holder = scope.parents[use]
        outer = scope.parents.get(holder)
        match holder, outer:
            case ast.Call(), _ if is_cast(holder, scope):
                self._use(holder, scope)
            case ast.Subscript(_, key, ast.Load()), _ if holder.value is use:
                self._look_up(holder, key, scope)
            case ast.Subscript(_, key, ast.Del()), _ if holder.value is use:
                self._take(key, scope)
            case ast.Subscript(_, key), ast.Assign(_, value) if holder.value is use:
                self._store(key, value, scope, self._certainty(outer, key, scope))
            case ast.Subscript(_, key), _ if holder.value is use:
                self._note(Action.READS, keys_of(key, scope))
                self._note(Action.MAY_SET, keys_of(key, scope))
            case ast.Attribute(_, method), ast.Call() if outer.func is holder:
                self._method(method, outer, scope)
            case ast.Compare(key, [ast.In() | ast.NotIn()]), _:
                self.asked.update(keys_of(key, scope))
            case ast.Assign([ast.Name(alias)]), _:
                self._variable(alias, scope.owner(alias) or scope)
            case ast.keyword(None), _ if outer in self._calls:
                pass
            case _:
                self._escape(use, scope)

    def _method(self, name: str, call: ast.Call, scope: Scope) -> None:
        match name, call.args:
            case "get", [key, *_]:
                self._look_up(call, key, scope)
            case "pop", [key, *_]:
                self._take(key, scope)
                self._look_up(call, key, scope)
            case "setdefault", [key, *default]:
                value = default[0] if default else ast.Constant(None)
                self._store(key, value, scope, self._certainty(call, key, scope), replaces=False)
                self._look_up(call, key, scope)
            case "update", _:
                self._update(call, scope, self._certainty(call, None, scope))
            case "items" | "values", _:
                self._iterate(call, scope)
            case "keys" | "copy", _:
                self._escape(call, scope)
            case _:
                self.is_known = False

    def _update(self, call: ast.Call, scope: Scope, action: Action) -> None:
        for node in (*call.args, *(keyword.value for keyword in call.keywords if not keyword.arg)):
            self._spread(node, scope)
        for keyword in call.keywords:
            if keyword.arg:
                self._store(ast.Constant(keyword.arg), keyword.value, scope, action)

    def _escape(self, use: ast.expr, scope: Scope) -> None:
        """The dict goes elsewhere as a whole."""
        holder = scope.parents[use]
        call = scope.parents[holder] if isinstance(holder, ast.keyword) else holder
        if call in self._calls:
            return
        if not isinstance(call, ast.Call):
            self.is_known &= not escapes.mutation_at(use, scope)
        elif tree.last_name(call) == "update" and self._is_followed(call.func, scope):
            pass
        elif escapes.mutation_at(use, scope):
            self._in_helper(use, call, scope)
        elif callee_name(call, scope) not in _LEAVES_VALUES:
            self._note(Action.READS, [None])

    def _in_helper(self, use: ast.expr, call: ast.Call, scope: Scope) -> None:
        callee = calls.function_behind(call.func, scope)
        parameter = calls.parameter_for(use, call, callee) if callee else None
        if not (callee and parameter) or self._depth >= _MOST_HELPERS:
            self.is_known = False
            return
        helper = KeywordReader(callee.scope, parameter.arg, [], self._depth + 1)
        helper.read_parameter()
        self.is_known &= helper.is_known and not callee.scope.module.path.endswith(".pyi")
        self.uses |= keys.uses_for_call(helper.uses, call, callee, scope)

    def _is_followed(self, node: ast.expr, scope: Scope) -> bool:
        while isinstance(node, ast.Attribute | ast.Call):
            node = node.value if isinstance(node, ast.Attribute) else node.func
        owner = scope.owner(node.id) if isinstance(node, ast.Name) else None
        return bool(owner and f"{owner.qualified_name}.{tree.last_name(node)}" in self._followed)

    # Single keywords.

    def _store(
        self, key: ast.expr, value: ast.expr, scope: Scope, action: Action, replaces: bool = True
    ) -> None:
        loop = keys.loop_behind(value, scope)
        if isinstance(loop, ast.For) and self._is_over_keywords(loop, scope):
            self._copy_items(key, value, loop, _tests_in(loop), scope)
            return
        self._stored[value] = key
        found = keys_of(key, scope)
        self._note(action, found)
        if action is Action.SETS and replaces and not self._is_looked_up(value):
            # Whatever the caller gave is thrown away, so it may be of any type.
            is_filled_in = isinstance(scope.parents.get(scope.statement_of(value) or value), ast.If)
            self._note(Action.READS, [] if is_filled_in else found)

    def _is_looked_up(self, value: ast.expr) -> bool:
        """Whether it may come from the caller's keywords, and is followed from there."""
        return self._kwargs in tree.names_in(value) or bool(self._lookups)

    def _take(self, key: ast.expr, scope: Scope) -> None:
        self._note(Action.TAKES, keys_of(key, scope))
        loop = keys.loop_behind(key, scope)
        if isinstance(loop, ast.For) and self._is_over_keywords(loop, scope):
            self._filter(_tests_in(loop), loop, scope)

    def _certainty(self, node: ast.AST, key: ast.expr | None, scope: Scope) -> Action:
        """`SETS` for a statement that leaves the keyword there for every call of the function."""
        statement = scope.statement_of(node)
        holder = scope.parents.get(statement) if statement else None
        match holder:
            case ast.If(ast.Compare(asked, [ast.NotIn()], [ast.Name(self._kwargs)]), _, []):
                if key and ast.dump(asked) == ast.dump(key):
                    holder = scope.parents[holder]
        is_first = all(position(node) < position(call) for call in self._calls)
        is_plain = isinstance(statement, ast.Assign) or getattr(statement, "value", None) is node
        has_one_dict = len(self._followed) == len(scope.bindings.get(self._kwargs or "", ())) == 1
        is_sure = holder is self._function.node and is_first and is_plain and has_one_dict
        return Action.SETS if is_sure and self.reaches_function else Action.MAY_SET

    def _look_up(self, value: ast.expr, key: ast.expr, scope: Scope) -> None:
        self.asked.update(keys_of(key, scope))
        self._lookups.append((value, key, scope))

    def _value(self, node: ast.expr, key: ast.expr, scope: Scope, seen: set[str]) -> None:
        """What becomes of the value that a caller gave for a keyword."""
        found, holder = keys_of(key, scope), scope.parents[node]
        if target := self._stored.get(node):
            in_step = keys.are_in_step(key, target, scope)
            self.uses.update(renames(found, keys_of(target, scope) if in_step else [None]))
            return
        match holder:
            case ast.Expr() | ast.FormattedValue() if not _is_in_stored(node, self._stored, scope):
                pass
            case ast.Compare() if _tested_for_none(holder):
                self._note(Action.TESTS_FOR_NONE, found)
            case ast.Call() if callee_name(holder, scope) in _SHOWS:
                pass
            case ast.Assign([ast.Name(name)]) if scope.owner(name) is scope:
                is_plain = all(binding.value for binding in scope.all_bindings_of(name))
                self._note(Action.READS, [] if is_plain else found)
                for use, where in scope.uses(name) if name not in seen else ():
                    if where is scope:
                        self._value(use, key, scope, seen | {name})
                    else:
                        self._note(Action.READS, found)
            case _:
                self._note(Action.READS, found)

    # Loops over the keywords.

    def _is_over_keywords(self, loop: keys.Loop, scope: Scope) -> bool:
        return self._is_followed(keys.without_copy(loop.iter), scope) or (
            self._kwargs in tree.names_in(loop.iter)
        )

    def _iterate(self, items: ast.Call, scope: Scope) -> None:
        """Values that a loop only copies are accounted for where it does that."""
        loop = next((n for n in scope.ancestors(items) if isinstance(n, keys.Loop)), None)
        pair = getattr(loop.target, "elts", []) if loop else []
        if not (loop and keys.without_copy(loop.iter) is items and len(pair) == 2):
            self._note(Action.READS, [None])
            return
        around = loop if isinstance(loop, ast.For) else scope.parents[loop]
        for use in ast.walk(around):
            if use is not pair[1] and tree.is_name(use, tree.last_name(pair[1])):
                match holder := scope.parents.get(use):
                    case ast.Assign([ast.Subscript()]) | ast.DictComp():
                        pass
                    case _:
                        is_test = _tested_for_none(holder)
                        self._note(Action.TESTS_FOR_NONE if is_test else Action.READS, [None])

    def _copy_items(
        self, key: ast.expr, value: ast.expr, loop: keys.Loop, tests: list[ast.expr], scope: Scope
    ) -> None:
        """`{key: value for ... in source.items() if tests}`, or a loop that does the same."""
        source, part = keys.iterated(loop, tree.last_name(value))
        if isinstance(value, ast.Subscript) and ast.dump(value.slice) == ast.dump(key):
            source, part = value.value, Part.VALUES
            self._note(Action.TAKES, [None])
        elif keys.loop_behind(value, scope) is not loop:
            source = None
        if source is None or part is not Part.VALUES:
            self.is_known = False
            return
        self._spread(source, scope)
        self._filter(tests, loop, scope)
        if keys.loop_behind(key, scope) is not loop or tree.is_name(key, tree.last_name(value)):
            self._rename_all(key, scope)

    def _rename_all(self, key: ast.expr, scope: Scope) -> None:
        match key:
            case ast.Call(ast.Attribute(table, "get"), [ast.Name(old), ast.Name(same)]):
                if old == same:
                    before, after = (keys_of(table, scope, p) for p in (Part.ITEMS, Part.VALUES))
                    self._note(Action.TAKES, before)
                    self._note(Action.MAY_SET, after)
                    self.uses.update(renames(before, after))
                    return
        self._note(Action.TAKES, [None])
        self._note(Action.MAY_SET, [None])

    def _filter(self, tests: list[ast.expr], loop: keys.Loop, scope: Scope) -> None:
        names = [tree.last_name(item) for item in getattr(loop.target, "elts", [loop.target])]
        for test in tests:
            if {*names[1:], self._kwargs} & tree.names_in(test):
                # After any other test, a value of any type may be one that is left out.
                self.is_known &= _tested_for_none(test)
                self._note(Action.TESTS_FOR_NONE, [None])
            match test:
                case ast.Compare(ast.Name(key), [ast.NotIn() | ast.NotEq() as op], [left_out]) if (
                    key == names[0] and isinstance(loop, ast.comprehension)
                ):
                    part = Part.ITEMS if isinstance(op, ast.NotIn) else Part.WHOLE
                    self._note(Action.TAKES, keys_of(left_out, scope, part))
                case _:
                    self._note(Action.TAKES, [None])


def _tests_in(loop: ast.For) -> list[ast.expr]:
    """What may decide whether an item gets through. After a handler, anything may."""
    tests = [node.test for node in ast.walk(loop) if isinstance(node, ast.If | ast.IfExp)]
    return tests + [loop.target for node in ast.walk(loop) if isinstance(node, ast.Try | ast.Match)]


def _tested_for_none(node: ast.AST | None) -> bool:
    match node:
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
            return True
    return False


def _is_in_stored(node: ast.expr, stored: dict[ast.expr, ast.expr], scope: Scope) -> bool:
    return any(holder in stored for holder in scope.ancestors(node))
