"""How the project uses a decorator, and the functions under it.

A use may widen a type or veto a form. That none is seen proves nothing.
"""

import ast
import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

from paramspec_lint.analysis.code.names import definition_at
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, position
from paramspec_lint.index.applications import Application
from paramspec_lint.index.chains import STORE, is_call
from paramspec_lint.index.uses import Mention
from paramspec_lint.model import standard
from paramspec_lint.model.effects import Obstacle
from paramspec_lint.source import tree
from paramspec_lint.source.text import first_line, last_line

# Those of `unittest.mock`.
_MOCK_ATTRIBUTE = re.compile(
    r"assert_(any_|not_|has_)?(call|await)\w*|(call|await)_(args|args_list|count)|called"
    r"|return_value|side_effect|(mock|method)_calls|(reset|configure|attach)_mock|mock_add_spec"
)


class AttributeUse(NamedTuple):
    path: str
    name: str
    is_stored: bool
    is_on_result: bool
    """False if another decorator stands between, whose own attribute it may be."""
    is_on_call: bool = False
    """It is `decorator(x).name`, where `x` may be no function."""
    may_be_a_namesake: bool = False
    """It may be on another object's method of that name, or on a mock in the function's place."""
    is_on_plain_function: bool = False
    """It is surely on a function to which no other decorator can have given it."""


def _key(definition: Scope) -> tuple[str, str]:
    return definition.module.path, definition.qualified_name


def applications_of(definition: Scope) -> list[Application]:
    """Also those of a factory that returns it, and of a decorator that calls it."""
    if not isinstance(definition.node, ast.Lambda):
        return definition.module.index.applications(*_key(definition))
    if not definition.outer.is_function:
        return []
    around = applications_of(definition.outer)
    return [found._replace(calls=found.calls - 1) for found in around if found.calls > 1]


def applied_to_functions(definition: Scope, calls: int) -> list[Application]:
    """With one call it is a decorator, and with two a factory."""
    found = applications_of(definition)
    return [a for a in found if a.is_direct and a.calls == calls and not a.is_class]


def targets_of(decorator: Scope) -> list[Scope]:
    """The functions under it."""
    found = (definition_at(a.target, decorator) for a in applications_of(decorator))
    return [target for target in found if target and target.is_function]


def obstacle_in(application: Application, asking: Scope, phrase: str) -> Obstacle:
    target = definition_at(application.target, asking)
    if target is None or application.position >= len(target.decorators):
        return obstacle_at(asking.definition, asking, phrase)
    return obstacle_at(target.decorators[application.position], target, phrase)


def common_keywords(decorator: Scope) -> frozenset[str]:
    """The parameters that every function under a decorator has."""
    names = [frozenset(a.parameters) for a in applications_of(decorator) if not a.is_class]
    return frozenset.intersection(*names) if names else frozenset()


def wraps_only_methods(wrapper: Scope) -> bool:
    """Then its first parameter is `self` or `cls`, which no caller passes by keyword."""
    found = applications_of(wrapper.outer) if wrapper.outer.is_function else []
    return bool(found) and all(
        a.is_method and "builtins.staticmethod" not in a.stack for a in found
    )


def wraps_decorators(decorator: Scope) -> bool:
    """Whether a function under it is itself seen after an `@`."""
    index = decorator.module.index
    return any(index.applications(*a.target) for a in applications_of(decorator))


def wraps_a_stand_in(decorator: Scope) -> bool:
    """Whether a checker may compare a method under it with one of another class."""
    methods = (a.target for a in applications_of(decorator) if a.is_method and a.is_direct)
    named = ((path, *name.rpartition(".")[::2]) for path, name in methods)
    return any(decorator.module.index.may_stand_in(*method) for method in named)


def mentions_of(definition: Scope) -> list[Mention]:
    return definition.module.index.mentions(*_key(definition))


def mentions_of_targets(decorator: Scope, is_called: bool) -> list[tuple[Application, Mention]]:
    named = decorator.outer if isinstance(decorator.node, ast.Lambda) else decorator
    found = applications_of(named) if named.parent else []
    numbered = named.module.index.mentions_of_targets(*_key(named), is_called) if found else []
    return [(found[number], mention) for number, mention in numbered]


def attributes_used(decorator: Scope) -> list[AttributeUse]:
    """On the functions under it, and on `decorator(f)` or `factory(...)(f)`."""
    found = []
    for application, mention in mentions_of_targets(decorator, is_called=False):
        is_on_result = application.is_direct and set(application.above) <= standard.PASSES_THROUGH
        is_plain = set(application.below) <= standard.PASSES_THROUGH
        is_function = is_plain and is_on_result and not application.is_class
        for use in _attribute_after(mention, 0, is_on_result):
            is_sure = mention.is_sure and not _may_be_on_a_mock(use, application, decorator)
            found.append(
                use._replace(
                    may_be_a_namesake=not is_sure, is_on_plain_function=is_function and is_sure
                )
            )
    for calls, maker in enumerate((decorator, decorator.outer), 1):
        if maker.parent and not isinstance(maker.node, ast.Lambda):
            is_made = calls == 1 or maker.is_function or decorator.name == "__call__"
            for mention in mentions_of(maker) if is_made else ():
                uses = _attribute_after(mention, calls, is_on_result=True)
                found += [use._replace(is_on_call=True) for use in uses if mention.is_sure]
    return list(dict.fromkeys(found))


def _may_be_on_a_mock(use: AttributeUse, application: Application, asking: Scope) -> bool:
    """Return True for a mock's own attribute, and in a file that replaces the function."""
    if _MOCK_ATTRIBUTE.fullmatch(use.name):
        return True
    if use.name in standard.FUNCTION_ATTRIBUTES or not use.is_on_result:
        return False
    name = application.target.name.rpartition(".")[2]
    module = asking.module.project.load(use.path)
    return bool(module and any(_replaces(node, name) for node in nodes_near(name, module.scope)))


def _replaces(node: ast.AST, name: str) -> bool:
    """As `owner.name = other` does, and as `patch("owner.name")` or `setattr` may."""
    match node:
        case ast.Attribute(attr=attribute, ctx=ast.Store()):
            return attribute == name
        case ast.Call(args=arguments):
            texts = filter(None, map(tree.string_value, arguments))
            return any(text.rpartition(".")[2] == name for text in texts)
    return False


def _attribute_after(mention: Mention, calls: int, is_on_result: bool) -> list[AttributeUse]:
    path, rest, _ = mention
    if len(rest) <= calls or not all(map(is_call, rest[:calls])) or not rest[calls].isidentifier():
        return []
    return [AttributeUse(path, rest[calls], rest[calls + 1 :] == (STORE,), is_on_result)]


def obstacle_using(use: AttributeUse, asking: Scope, phrase: str) -> Obstacle:
    module = asking.module.project.load(use.path)
    nodes = nodes_near(use.name, module.scope) if module else ()
    found = [n for n in nodes if isinstance(n, ast.Attribute) and n.attr == use.name]
    if not (module and found):
        return obstacle_at(asking.definition, asking, phrase)
    targets = {a.target.name.rpartition(".")[2] for a in applications_of(asking)}
    first = min(found, key=lambda node: (tree.last_name(node.value) not in targets, position(node)))
    return obstacle_at(first, module.scope, phrase)


def _statement_at(scope: Scope, line: int) -> ast.stmt | None:
    index = bisect.bisect_left(scope.body, line, key=last_line)
    return scope.body[index] if index < len(scope.body) else None


def nodes_near(word: str, module: Scope) -> Iterator[ast.AST]:
    """The nodes on the lines that hold a word. Walking the whole module is slow."""
    lines = module.module.source.lines_with(word)
    stack: list[ast.AST] = list(filter(None, {_statement_at(module, line) for line in lines}))
    while stack:
        node = stack.pop()
        first = first_line(node) if isinstance(node, ast.stmt) else getattr(node, "lineno", 0)
        last = getattr(node, "end_lineno", 0)
        if not first or bisect.bisect_left(lines, first) < bisect.bisect_right(lines, last):
            yield node
            stack += tree.children(node)


def calls_of(function: Scope) -> list[ast.Call]:
    """The calls of a global function by its plain name, in its own module."""
    nodes = nodes_near(function.name, function.module.scope) if not function.outer.parent else ()
    found = (n for n in nodes if isinstance(n, ast.Call) and tree.is_name(n.func, function.name))
    return sorted(found, key=position)
