"""What the index keeps of one module. It holds no line numbers, so most edits leave it as it is."""

import ast
from collections.abc import Iterator
from typing import TypedDict

from paramspec_lint.index import shapes
from paramspec_lint.index.chains import (
    CALL,
    DEFINED,
    IMPORTED,
    STORE,
    UNKNOWN,
    Chain,
    chain_of,
    instance_of,
    is_call,
    last_word,
    without_calls,
)
from paramspec_lint.index.local_names import as_global, chains_of, given_to, global_chains
from paramspec_lint.index.locating import is_standard
from paramspec_lint.index.walk import Block, blocks_of
from paramspec_lint.source import tree


class Decorated(TypedDict):
    name: str
    stack: list[list[Chain]]
    """All that each decorator may be, from the top."""
    parameters: list[str]
    is_variadic: bool
    has_typed_parameters: bool
    returns: str
    """The first name in the return annotation."""


class Summary(TypedDict):
    """Plain data, so that `marshal` can store it. Definitions go by their qualified names."""

    globals: dict[str, list[Chain]]
    """What the module binds. `import *` binds the name `*`."""
    members: dict[str, dict[str, list[Chain]]]
    """What each class binds."""
    aliases: list[tuple[str, str]]
    """Each global or member that is made from something of another name, with that name."""
    bases: dict[str, list[Chain]]
    returns: dict[str, list[Chain]]
    decorated: list[Decorated]
    decorators: dict[Chain, list[int]]
    """The positions in `decorated` at which each chain stands behind an `@`."""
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
    assigned: set[str]
    """The attributes that it sets on anything but `self`."""
    names: str
    """Each bare name that it binds or calls, with spaces between them."""
    attributes: str
    """Each name that it looks up on something, or imports inside a function or class."""
    followed: dict[str, list[Chain]]
    """The chains that it uses, under each `followed_word` in them."""
    followed_words: str
    """The keys of `followed`, with spaces between them."""


def followed_word(chain: Chain, position: int) -> str:
    """Return `name.` for a step that an attribute follows, and `name(` if a call does."""
    return last_word(chain[position]) + (CALL if is_call(chain[position + 1]) else ".")


def telling_steps(chain: Chain) -> range:
    """Return the positions in a use that more follows than calls without keywords or a literal."""
    end = len(chain) - 1
    while chain[end] in (CALL, STORE):
        end -= 1
    return range(end)


def summarise(module: ast.Module, with_functions: bool = True) -> Summary:
    """Without the functions, it is far quicker, and tells only what the module and classes bind."""
    blocks = blocks_of(module, with_functions=with_functions)
    _prefer_what_checkers_see(blocks[0])
    names = _members(blocks[0])
    members = {block.name: _members(block) for block in blocks if block.is_class}
    followed = _followed(blocks, names)
    summary = Summary(
        globals=names,
        members=members,
        aliases=[alias for each in (names, *members.values()) for alias in _aliases(each)],
        bases={},
        returns={},
        decorated=[],
        decorators={},
        imports=blocks[0].imports,
        exported=_exported(blocks[0]),
        declared={},
        passing=[],
        forwards_to={},
        shaped=[],
        factories=[],
        assigned=_assigned_attributes(blocks),
        names=_names(blocks),
        attributes=_attributes(blocks),
        followed=followed,
        followed_words=" ".join(followed),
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
        decorated = _decorated(block, node)
        for chain in dict.fromkeys(chain for chains in decorated["stack"] for chain in chains):
            summary["decorators"].setdefault(chain, []).append(len(summary["decorated"]))
        summary["decorated"].append(decorated)
    if isinstance(node, tree.Function):
        _add_function(block, node, summary)
        return
    named = map(tree.unsubscripted, node.bases)
    summary["bases"][block.name] = [c for base in named for c in as_global(chain_of(base), parent)]
    if shapes.may_wrap_a_function(block):
        summary["shaped"].append(block.name)


def _decorated(block: Block, node: tree.Definition) -> Decorated:
    name = block.name
    stack = list(map(chains_of, node.decorator_list, block.decorator_blocks))
    found = Decorated(
        name=name,
        stack=stack,
        parameters=[],
        is_variadic=True,
        has_typed_parameters=False,
        returns="",
    )
    if isinstance(node, tree.Function):
        found["parameters"] = [parameter.arg for parameter in tree.named_parameters(node.args)]
        found["is_variadic"] = bool(node.args.vararg or node.args.kwarg)
        found["has_typed_parameters"] = any(p.annotation for p in tree.all_parameters(node.args))
        found["returns"] = _first_name(node.returns)
    return found


def _first_name(annotation: ast.expr | None) -> str:
    match annotation:
        case ast.Constant(value):
            return str(value).partition("[")[0].rpartition(".")[2]
        case ast.Subscript(first) | ast.BinOp(first):
            return _first_name(first)
    return tree.last_name(annotation)


def _add_function(block: Block, node: tree.Function, summary: Summary) -> None:
    name = block.name
    for callee in shapes.forwarded_to(node):
        summary["forwards_to"].setdefault(name, []).extend(chains_of(callee, block))
    if node.returns and block.parent and not tree.is_none(node.returns):
        declared = as_global(instance_of(node.returns), block.parent)
        summary["declared"].setdefault(name, []).extend(declared)
    if not block.returned:
        return
    values = _with_assigned(block)
    chains = [chain for value in block.returned for chain in chains_of(value, block)]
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
                if isinstance(source, ast.expr):
                    found += tree.branches(source)
    return found


def _members(block: Block) -> dict[str, list[Chain]]:
    members = {name: given_to(name, block, 0) for name in block.names}
    if not block.is_class:
        return members
    for method in block.children:
        for target, value in method.stores:
            if isinstance(value, ast.Call) and _is_self(target.value, method):
                members.setdefault(target.attr, []).extend(chains_of(value, method))
    return members


def _aliases(members: dict[str, list[Chain]]) -> Iterator[tuple[str, str]]:
    for alias, chains in members.items():
        for chain in chains:
            if (name := last_word(without_calls(chain)[-1])) != alias and name.isidentifier():
                yield alias, name


def _is_self(node: ast.expr, method: Block) -> bool:
    return isinstance(node, ast.Name) and node.id == next(iter(method.names), None)


def _assigned_attributes(blocks: list[Block]) -> set[str]:
    targets = (target for block in blocks for target, _ in block.stores)
    return {target.attr for target in targets if not tree.is_name(target.value, "self")}


def _followed(blocks: list[Block], names: dict[str, list[Chain]]) -> dict[str, list[Chain]]:
    # What is done with the standard library says nothing of the project.
    foreign = {name for name, chains in names.items() if all(map(_is_standard_import, chains))}
    modules = {name for name, chains in names.items() if all(map(_is_module, chains))}
    chains: set[Chain] = set()
    for block in blocks:
        chains.update(global_chains({c for c in block.chains if c[1:] != (CALL,)}, block, foreign))
        # Whoever imports a name from a module needs it to stay there.
        imports = (chain for chain in block.imports if not _is_standard_import(chain))
        chains.update((*chain, IMPORTED) for chain in imports if len(chain) == 2)
    found: dict[str, list[Chain]] = {}
    for chain in chains:
        for position in telling_steps(chain)[chain[0] in modules :]:
            if not is_call(chain[position]):
                found.setdefault(followed_word(chain, position), []).append(chain)
    return found


def _is_module(chain: Chain) -> bool:
    return len(chain) == 1 and chain[0][0] == IMPORTED


def _is_standard_import(chain: Chain) -> bool:
    return chain[0][0] == IMPORTED and is_standard(chain[0][1:])


def _names(blocks: list[Block]) -> str:
    names = set(blocks[0].names)
    if "*" in names:  # Then any name may be one that it imports.
        names |= tree.names_in(blocks[0].node)
    return " ".join(names.union(chain[0] for block in blocks for chain in block.chains))


def _attributes(blocks: list[Block]) -> str:
    steps = {step for block in blocks for chain in block.chains for step in chain[1:]}
    steps.update(step for block in blocks[1:] for chain in block.imports for step in chain)
    return " ".join({last_word(step) for step in steps if not is_call(step)})


def _exported(module: Block) -> list[str] | None:
    sources = module.names.get("__all__", [])
    if len(sources) != 1 or not isinstance(sources[0], ast.List | ast.Tuple):
        return None
    is_extended = any(chain[0] == "__all__" for chain in module.chains) or any(
        isinstance(node, ast.AugAssign) and tree.is_name(node.target, "__all__")
        for node in tree.statements(module.node.body)
    )
    names = [name for item in sources[0].elts if (name := tree.string_value(item))]
    return None if is_extended or len(names) < len(sources[0].elts) else names
