"""Write a chain as the module would: what each local name may be takes that name's place."""

import ast
from collections.abc import Container, Iterator

from paramspec_lint.index.chains import CALL, DEFINED, SUPER, UNKNOWN, Chain, chain_of, instance_of
from paramspec_lint.index.walk import Block, Source
from paramspec_lint.source import tree

_MOST_ALIASES = 3
_MOST_VALUES = 8


def global_chains(
    chains: set[Chain], block: Block, foreign: Container[str] = ()
) -> Iterator[Chain]:
    """Yield the chains that a block uses, less those that start with a `foreign` global."""
    heads = {chain[0] for chain in chains}
    local = {name: as_global((name,), block) for name in heads if _owner(name, block)}
    for chain in chains:
        if chain[0] in local:
            for start in local[chain[0]]:
                yield start + chain[1:]
        elif chain[0] not in foreign:
            yield chain


def chains_of(node: ast.expr, block: Block, depth: int = 0) -> list[Chain]:
    match node:
        case ast.BoolOp(values=options):
            return [chain for option in options for chain in chains_of(option, block, depth)]
        case ast.IfExp(_, first, second):
            return chains_of(first, block, depth) + chains_of(second, block, depth)
    return as_global(chain_of(node), block, depth)


def _owner(name: str, block: Block) -> Block | None:
    """The class or function whose variable a name is. None for a global."""
    owner = block
    while owner.parent:
        if name in owner.names and (owner is block or not owner.is_class):
            return owner
        owner = owner.parent
    return None


def as_global(chain: Chain, block: Block, depth: int = 0) -> list[Chain]:
    if chain[:2] == ("super", CALL) and block.parent and block.parent.is_class:
        return [(SUPER + block.parent.name, *chain[2:])]
    owner = _owner(chain[0], block)
    if owner is None:
        return [chain]
    if depth >= _MOST_ALIASES:
        return [(UNKNOWN, *chain[1:])]
    return [start + chain[1:] for start in given_to(chain[0], owner, depth + 1)]


def given_to(name: str, owner: Block, depth: int) -> list[Chain]:
    found = []
    sources = owner.names[name]
    for source in sources[:_MOST_VALUES] if owner.is_function else sources:
        found += _source_chains(source, owner, depth)
    if name in owner.annotations:
        found += as_global(instance_of(owner.annotations[name]), owner, depth + 1)
    return list(dict.fromkeys(found))


def _source_chains(source: Source, owner: Block, depth: int) -> list[Chain]:
    if isinstance(source, tuple):
        return [source]
    if isinstance(source, ast.expr):
        return chains_of(source, owner, depth)
    assert owner.parent and isinstance(owner.node, tree.Function)
    if owner.parent.is_class and source.arg == next(iter(owner.names)):
        kinds = {tree.last_name(decorator) for decorator in owner.node.decorator_list}
        if "classmethod" in kinds or owner.node.name == "__new__":
            return [(DEFINED + owner.parent.name,)]
        if "staticmethod" not in kinds:
            return [(DEFINED + owner.parent.name, CALL)]
    if source.annotation:
        return as_global(instance_of(source.annotation), owner.parent, depth + 1)
    return [(UNKNOWN,)]
