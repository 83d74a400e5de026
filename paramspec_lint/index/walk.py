"""One pass over a module's tree, for the names that each scope binds and the chains that it uses.

Every file of a project goes through this, so it is written for speed.
"""

import ast
from collections.abc import Mapping
from typing import Any

from paramspec_lint.index.chains import (
    DEFINED,
    IMPORTED,
    PASSED,
    STORE,
    UNKNOWN,
    Chain,
    call_step,
    chain_of,
)
from paramspec_lint.source import tree

Source = Chain | ast.expr | ast.arg
"""What a name is given: an import or a definition, a value, or an argument."""
Endings = Mapping[ast.expr, str]
"""The mark of each expression that is not passed."""

_UNKNOWN: Chain = (UNKNOWN,)
_MOST_NESTED = 4
_NO_NODES = {"ctx", "op", "ops", "type_comment", "conversion", "is_async", "simple", "str"}
_NO_NODES |= {"arg", "name", "rest", "kwd_attrs", "annotation"}
_LEAVES = (ast.Name, ast.Constant, ast.MatchSingleton, ast.Global, ast.Nonlocal, ast.alias)


def _node_classes(base: type[ast.AST]) -> list[type[ast.AST]]:
    return [base, *(kind for sub in base.__subclasses__() for kind in _node_classes(sub))]


_FIELDS: dict[type, tuple[str, ...]] = {
    kind: () if kind in _LEAVES else tuple(f for f in kind._fields if f not in _NO_NODES)
    for kind in _node_classes(ast.AST)
}
_FIELDS[type(None)] = ()
_BINDING = frozenset(
    {
        *(ast.Assign, ast.AnnAssign, ast.For, ast.AsyncFor, ast.withitem, ast.ExceptHandler),
        *(ast.Return, ast.Global),
        *(ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
    }
)
_OPENING = frozenset(
    {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom}
)


class Block:
    """The body of a module, class or function."""

    def __init__(self, node: ast.Module | tree.Definition, parent: "Block | None") -> None:
        self.node = node
        self.parent = parent
        self.is_class = isinstance(node, ast.ClassDef)
        self.is_function = parent is not None and not self.is_class
        self.name: str = getattr(node, "name", "")
        if parent and parent.name:
            self.name = f"{parent.name}.{self.name}"
        self.names: dict[str, list[Source]] = {}
        self.annotations: dict[str, ast.expr] = {}
        self.stores: list[tuple[ast.Attribute, ast.expr]] = []
        self.chains: set[Chain] = set()
        self.returned: list[ast.expr] = []
        self.imports: list[Chain] = []
        self.declared_global: list[str] = []
        self.inline_names: dict[str, list[ast.expr]] = {}
        """The lambdas and comprehensions that have a variable of each name."""
        self.children: list[Block] = []
        self.decorator_blocks: list[Block] = []

    def bind(self, name: str, source: Source) -> None:
        self.names.setdefault(name, []).append(source)


def blocks_of(
    module: ast.Module, endings: Endings | None = None, with_functions: bool = True
) -> list[Block]:
    """Return the module's own block first, and each other one after the one that holds it.

    With `endings`, a lone name counts as a chain too, and each chain ends in its mark.
    """
    blocks = [Block(module, None)]
    for block in blocks:
        _fill(block, endings)
        blocks += [each for each in block.children if with_functions or each.is_class]
        for name in block.declared_global:
            blocks[0].bind(name, _UNKNOWN)
            block.names.pop(name, None)
    return blocks


def _fill(block: Block, endings: Endings | None) -> None:
    if isinstance(block.node, tree.Function):
        block.names = {p.arg: [p] for p in tree.all_parameters(block.node.args)}
    stack: list[Any] = block.node.body[::-1]
    while stack:
        node = stack.pop()
        kind = type(node)
        if kind is ast.Constant or (kind is ast.Name and endings is None):
            continue
        if kind is ast.Call or kind is ast.Attribute or kind is ast.Name:
            _follow(node, block, stack, endings)
            continue
        if kind in _OPENING:
            _open(node, block, stack)
            continue
        if kind in _BINDING:
            _bind(node, block)
        for field in _FIELDS[kind]:
            value = getattr(node, field)
            if type(value) is list:
                stack += value[::-1]
            else:
                stack.append(value)


def _follow(node: Any, block: Block, stack: list[Any], endings: Endings | None) -> None:
    steps = []
    if type(node) is not ast.Call and type(node.ctx) is ast.Store:
        steps.append(STORE)
    elif endings is not None:
        steps.append(endings.get(node, PASSED))
    while True:
        kind = type(node)
        if kind is ast.Attribute:
            steps.append(node.attr)
            node = node.value
        elif kind is ast.Call:
            steps.append(call_step(node))
            stack += node.args
            stack += node.keywords
            node = node.func
        else:
            break
    if kind is not ast.Name:
        steps.append(UNKNOWN)
        stack.append(node)
    elif node.id in block.inline_names and _is_inline(node, block):
        steps.append(UNKNOWN)
    else:
        steps.append(node.id)
    block.chains.add(tuple(steps[::-1]))


def _is_inline(name: ast.Name, block: Block) -> bool:
    """Whether it is a variable of a lambda or comprehension around it."""
    return any(
        (holder.lineno, holder.col_offset)
        <= (name.lineno, name.col_offset)
        < (holder.end_lineno or 0, holder.end_col_offset or 0)
        for holder in block.inline_names[name.id][-_MOST_NESTED:]
    )


def _open(node: ast.stmt, block: Block, stack: list[Any]) -> None:
    if isinstance(node, ast.Import):
        for alias in node.names:
            first = alias.name.partition(".")[0]
            block.bind(alias.asname or first, (IMPORTED + (alias.name if alias.asname else first),))
            block.imports.append((IMPORTED + alias.name,))
    elif isinstance(node, ast.ImportFrom):
        module = IMPORTED + "." * node.level + (node.module or "")
        for alias in node.names:
            block.bind(alias.asname or alias.name, (module, alias.name))
            block.imports.append((module, alias.name))
    elif isinstance(node, tree.Definition):
        child = Block(node, block)
        block.children.append(child)
        child.decorator_blocks = [_looked_up_in(block, found) for found in node.decorator_list]
        block.bind(node.name, (DEFINED + child.name,))
        stack += node.decorator_list
        if isinstance(node, tree.Function):
            stack += node.args.defaults + node.args.kw_defaults


def _looked_up_in(block: Block, decorator: ast.expr) -> Block:
    """A class's body sees only those of its own names that it has bound by then."""
    if block.is_class and block.parent and chain_of(decorator)[0] not in block.names:
        return block.parent
    return block


def _bind(node: ast.AST, block: Block) -> None:
    match node:
        case ast.Assign(targets, value):
            for target in targets:
                _assign(target, value, block)
        case ast.Return(ast.expr() as value):
            block.returned += tree.branches(value)
        case ast.AnnAssign(target, annotation, assigned):
            _assign(target, assigned, block)
            if isinstance(target, ast.Name):
                block.annotations[target.id] = annotation
        case ast.For(target, iterated) | ast.AsyncFor(target, iterated):
            for item in _items(iterated, block):
                _assign(target, item, block)
        case ast.withitem(optional_vars=ast.expr() as target):
            _assign(target, None, block)
        case ast.ExceptHandler(name=str(name)):
            block.bind(name, _UNKNOWN)
        case ast.Global(names):
            block.declared_global += names
        case ast.Lambda():
            for parameter in tree.all_parameters(node.args):
                block.inline_names.setdefault(parameter.arg, []).append(node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            for name in (name for loop in node.generators for name in tree.names_in(loop.target)):
                block.inline_names.setdefault(name, []).append(node)


def _items(iterated: ast.expr, block: Block) -> list[ast.expr | None]:
    """The values that a loop goes through. None stands for one that is not known."""
    source: Source = iterated
    if isinstance(iterated, ast.Name):
        source = block.names.get(iterated.id, [iterated])[-1]
    if isinstance(source, ast.List | ast.Tuple) and source.elts:
        return [*source.elts]
    return [None]


def _assign(target: ast.expr, value: ast.expr | None, block: Block) -> None:
    if isinstance(target, ast.Name):
        block.bind(target.id, value or _UNKNOWN)
    elif isinstance(target, ast.Attribute) and value:
        block.stores.append((target, value))
    elif isinstance(target, ast.Tuple | ast.List):
        values: list[ast.expr | None] = [None] * len(target.elts)
        if isinstance(value, ast.Tuple) and len(value.elts) == len(values):
            values = [*value.elts]
        for item, own in zip(target.elts, values, strict=True):
            _assign(item, own, block)
    elif isinstance(target, ast.Starred):
        _assign(target.value, None, block)
