"""What the index keeps of one module. It holds no line numbers, so most edits leave it as it is."""

import ast
import marshal
from collections import defaultdict
from collections.abc import Iterator
from typing import TypedDict

from paramspec_lint.index import shapes
from paramspec_lint.index.chains import (
    CALL,
    DEFINED,
    IMPORTED,
    KEPT,
    PASSED,
    SUPER,
    UNKNOWN,
    Chain,
    chain_of,
    instance_of,
    is_call,
    last_word,
    without_calls,
)
from paramspec_lint.index.walk import Block, Source, blocks_of
from paramspec_lint.source import tree

_MOST_ALIASES = 3
_MOST_VALUES = 8
LAMBDA = "<lambda>"


class Decorated(TypedDict):
    name: str
    stack: list[list[Chain]]
    """All that each decorator may be, from the top."""
    parameters: list[str]
    is_variadic: bool


class Summary(TypedDict):
    """Plain data, so that `marshal` can store it. Definitions go by their qualified names."""

    members: dict[str, dict[str, list[Chain]]]
    """What each class binds, and under "" the module. `import *` binds the name `*`."""
    aliases: list[tuple[str, str]]
    """Each of those members that is made from something of another name, with that name."""
    bases: dict[str, list[Chain]]
    returns: dict[str, list[Chain]]
    decorated: list[Decorated]
    imports: list[Chain]
    """Those that run when the module is imported."""
    exported: list[str] | None
    """`__all__`, if it is a plain list of names."""
    declared: dict[str, list[Chain]]
    """What the return annotation of each function names."""
    passing: list[str]
    """Functions that return what a call makes of one of their parameters."""
    forwards_to: dict[str, list[Chain]]
    """What each function calls with its `*args`, if another parameter has a part in that call."""
    shaped: list[str]
    """Definitions that `shapes` takes for decorators."""
    factories: list[str]
    """Functions that return a lambda which may be one."""
    uses: bytes
    """See `uses_in`. Most runs never unpack it."""
    followed: list[str]
    """`name.` for each name that an attribute follows, and `name(` for a call that tells more."""


def uses_in(summary: Summary) -> dict[str, set[Chain]]:
    """Return the chains that each function uses, and under "" those that run on import."""
    uses: dict[str, set[Chain]] = marshal.loads(summary["uses"])
    return uses


def telling_steps(chain: Chain) -> range:
    """Return the positions in a use that more follows than calls without keywords or a literal."""
    end = len(chain) - 1 - (chain[-1] != IMPORTED)
    while chain[end] == CALL:
        end -= 1
    return range(end)


def summarise(module: ast.Module) -> Summary:
    blocks = blocks_of(module)
    for block in blocks:
        for name in block.declared_global:
            blocks[0].bind(name, (UNKNOWN,))
            block.names.pop(name, None)
    _prefer_what_checkers_see(blocks[0])
    uses = _uses(blocks)
    members = {block.name: _members(block) for block in blocks if not block.is_function}
    summary = Summary(
        members=members,
        aliases=[alias for names in members.values() for alias in _aliases(names)],
        bases={},
        returns={},
        decorated=[],
        imports=blocks[0].imports,
        exported=_exported(blocks[0]),
        declared={},
        passing=[],
        forwards_to={},
        shaped=[],
        factories=[],
        uses=marshal.dumps(uses),
        followed=_followed(set().union(*uses.values())),
    )
    for block in blocks[1:]:
        _add_definition(block, summary)
    for block in blocks:
        block.children.clear()  # Without cycles, the tree is freed at once.
    return summary


def _prefer_what_checkers_see(module: Block) -> None:
    """A `def` under `TYPE_CHECKING` speaks for whatever else its name is given."""
    for node in module.node.body:
        if isinstance(node, ast.If) and node.orelse and tree.is_type_checking(node.test):
            names = (found.name for found in node.body if isinstance(found, tree.Definition))
            module.names.update({name: [(DEFINED + name,)] for name in names})


def _add_definition(block: Block, summary: Summary) -> None:
    node, parent = block.node, block.parent
    assert parent and isinstance(node, tree.Definition)
    if node.decorator_list:
        summary["decorated"].append(_decorated(block, node))
    if isinstance(node, tree.Function):
        _add_function(block, node, summary)
        return
    named = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
    summary["bases"][block.name] = [c for base in named for c in _global(chain_of(base), parent)]
    if shapes.may_wrap_a_function(block):
        summary["shaped"].append(block.name)


def _decorated(block: Block, node: tree.Definition) -> Decorated:
    name = block.name
    stack = list(map(_values, node.decorator_list, block.decorator_blocks))
    if isinstance(node, ast.ClassDef):
        return Decorated(name=name, stack=stack, parameters=[], is_variadic=True)
    parameters = [parameter.arg for parameter in tree.named_parameters(node.args)]
    is_variadic = bool(node.args.vararg or node.args.kwarg)
    return Decorated(name=name, stack=stack, parameters=parameters, is_variadic=is_variadic)


def _add_function(block: Block, node: tree.Function, summary: Summary) -> None:
    name = block.name
    for callee in shapes.forwarded_to(node):
        summary["forwards_to"].setdefault(name, []).extend(_values(callee, block))
    if node.returns and block.parent and not tree.is_none(node.returns):
        declared = _global(instance_of(node.returns), block.parent)
        summary["declared"].setdefault(name, []).extend(declared)
    if not block.returned:
        return
    values = _with_assigned(block)
    chains = [chain for value in block.returned for chain in _values(value, block)]
    if known := [chain for chain in dict.fromkeys(chains) if chain[0] != UNKNOWN]:
        summary["returns"].setdefault(name, []).extend(known)
        if shapes.passes_a_parameter(node, values):
            summary["passing"].append(name)
    if any(map(shapes.is_decorating_lambda, values)):
        summary["factories"].append(name)
    if shapes.returns_a_wrapper(block, values) or shapes.gives_back_a_function(block, node, values):
        summary["shaped"].append(name)


def _with_assigned(function: Block) -> list[ast.expr]:
    """The returned expressions, and the values of the variables among them."""
    found, seen = list(function.returned), set()
    for value in found:
        if isinstance(value, ast.Name) and value.id not in seen:
            seen.add(value.id)
            for source in function.names.get(value.id, ()):
                found += tree.branches(source) if isinstance(source, ast.expr) else ()
    return found


def _members(block: Block) -> dict[str, list[Chain]]:
    members = {name: _given_to(name, block, 0) for name in block.names}
    for method in block.children if block.is_class else ():
        for target, value in method.stores:
            if isinstance(value, ast.Call) and _is_self(target.value, method):
                members.setdefault(target.attr, []).extend(_values(value, method))
    return members


def _aliases(members: dict[str, list[Chain]]) -> Iterator[tuple[str, str]]:
    for alias, chains in members.items():
        for chain in chains:
            if (name := last_word(without_calls(chain)[-1])) != alias and name.isidentifier():
                yield alias, name


def _is_self(node: ast.expr, method: Block) -> bool:
    return isinstance(node, ast.Name) and node.id == next(iter(method.names), None)


def _values(node: ast.expr, block: Block, depth: int = 0) -> list[Chain]:
    if isinstance(node, ast.IfExp | ast.BoolOp):
        options = node.values if isinstance(node, ast.BoolOp) else tree.branches(node)
        return [chain for option in options for chain in _values(option, block, depth)]
    return _global(chain_of(node), block, depth)


def _owner(name: str, block: Block) -> Block | None:
    """The class or function whose variable a name is. None for a global."""
    owner = block
    while owner.parent:
        if name in owner.names and (owner is block or not owner.is_class):
            return owner
        owner = owner.parent
    return None


def _global(chain: Chain, block: Block, depth: int = 0) -> list[Chain]:
    """A chain as the module would write it: what a local name may be takes its place."""
    if chain[:2] == ("super", CALL) and block.parent and block.parent.is_class:
        return [(SUPER + block.parent.name, *chain[2:])]
    owner = _owner(chain[0], block)
    if owner is None:
        return [chain]
    if depth >= _MOST_ALIASES:
        return [(UNKNOWN, *chain[1:])]
    return [start + chain[1:] for start in _given_to(chain[0], owner, depth + 1)]


def _given_to(name: str, owner: Block, depth: int) -> list[Chain]:
    found = []
    sources = owner.names[name]
    for source in sources[:_MOST_VALUES] if owner.is_function else sources:
        found += _source_chains(source, owner, depth)
    if name in owner.annotations:
        found += _global(instance_of(owner.annotations[name]), owner, depth + 1)
    return list(dict.fromkeys(found)) if len(found) > 1 else found


def _source_chains(source: Source, owner: Block, depth: int) -> list[Chain]:
    if isinstance(source, tuple):
        return [source]
    if isinstance(source, ast.expr):
        return _values(source, owner, depth)
    assert owner.parent and isinstance(owner.node, tree.Function)
    if owner.parent.is_class and source.arg == next(iter(owner.names)):
        kinds = {tree.last_name(decorator) for decorator in owner.node.decorator_list}
        if "classmethod" in kinds or owner.node.name == "__new__":
            return [(DEFINED + owner.parent.name,)]
        if "staticmethod" not in kinds:
            return [(DEFINED + owner.parent.name, CALL)]
    if source.annotation:
        return _global(instance_of(source.annotation), owner.parent, depth + 1)
    return [(UNKNOWN,)]


def _uses(blocks: list[Block]) -> dict[str, set[Chain]]:
    uses: dict[str, set[Chain]] = defaultdict(set)
    for block in blocks:
        function = block
        while function.is_class and function.parent:
            function = function.parent
        found = uses[function.name]
        starts = {name: _global((name,), block) for name in {chain[0] for chain in block.chains}}
        found.update(start + chain[1:] for chain in block.chains for start in starts[chain[0]])
        # Whoever imports a name from a module needs it to stay there.
        found.update((*chain, IMPORTED) for chain in block.imports if len(chain) == 2)
        if isinstance(block.node, ast.ClassDef):
            if block.node.decorator_list or block.node.keywords:
                found.add((DEFINED + block.name, PASSED))  # To its decorator or its metaclass.
        if not function.is_function:
            uses[LAMBDA].update(_calls_in_lambdas(block))
    return dict(uses)


def _calls_in_lambdas(block: Block) -> Iterator[Chain]:
    for node in (node for function in block.lambdas for node in ast.walk(function)):
        if isinstance(node, ast.Call) and chain_of(node)[0] not in block.inline_names:
            yield from ((*chain, KEPT) for chain in _values(node, block))


def _followed(chains: set[Chain]) -> list[str]:
    pairs = {chain[n : n + 2] for chain in chains if len(chain) > 2 for n in telling_steps(chain)}
    return sorted({followed_word(*pair) for pair in pairs if not is_call(pair[0])})


def followed_word(step: str, following: str) -> str:
    return last_word(step) + (CALL if is_call(following) else ".")


def _exported(module: Block) -> list[str] | None:
    sources = module.names.get("__all__", [])
    if len(sources) != 1 or not isinstance(sources[0], ast.List | ast.Tuple):
        return None
    is_extended = any(chain[0] == "__all__" and chain[2:] for chain in module.chains) or any(
        isinstance(node, ast.AugAssign) and tree.is_name(node.target, "__all__")
        for node in tree.statements(module.node.body)
    )
    names = [name for item in sources[0].elts if (name := tree.string_value(item))]
    return None if is_extended or len(names) < len(sources[0].elts) else names
