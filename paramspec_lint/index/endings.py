"""Every use in one module, with what becomes of its value. Only a rewrite needs that much."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from paramspec_lint.index.chains import DEFINED, KEPT, PASSED, RETURNED, Chain, chain_of, stands_for
from paramspec_lint.index.local_names import chains_of, global_chains
from paramspec_lint.index.walk import Block, blocks_of
from paramspec_lint.source import tree

_LAMBDA = "<lambda>"


def uses_by_function(module: ast.Module) -> dict[str, set[Chain]]:
    """Return the chains that each function uses, and under "" those that run on import."""
    uses: dict[str, set[Chain]] = defaultdict(set)
    for block in blocks_of(module, dict(_endings(module.body))):
        function = block
        while function.is_class and function.parent:
            function = function.parent
        uses[function.name].update(global_chains(block.chains, block))
        if not function.is_function:
            uses[_LAMBDA].update(_calls_in_lambdas(block))
        if isinstance(block.node, ast.ClassDef):
            if block.node.decorator_list or block.node.keywords:
                uses[function.name].add((DEFINED + block.name, PASSED))
        block.children.clear()  # Without cycles, the tree is freed at once.
    return uses


def _endings(body: list[ast.stmt]) -> Iterator[tuple[ast.expr, str]]:
    declared_global = set()
    for node in tree.statements(body):
        match node:
            case ast.Global(names):
                declared_global.update(names)
            case ast.Return(ast.expr() as value):
                yield from _marked(value, RETURNED)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                if name not in declared_global:
                    yield from _marked(value, KEPT)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield from ((decorator, KEPT) for decorator in node.decorator_list)
                yield from _endings(node.body)


def _marked(value: ast.expr, mark: str) -> Iterator[tuple[ast.expr, str]]:
    for branch in tree.branches(value):
        yield branch, mark
        if inner := stands_for(branch):
            yield from _marked(inner, mark)


def _calls_in_lambdas(block: Block) -> Iterator[Chain]:
    simple = (node for node in tree.statements(block.node.body) if not hasattr(node, "body"))
    lambdas = (node for each in simple for node in ast.walk(each) if isinstance(node, ast.Lambda))
    for node in (node for function in lambdas for node in ast.walk(function)):
        if isinstance(node, ast.Call) and chain_of(node)[0] not in block.inline_names:
            yield from ((*chain, KEPT) for chain in chains_of(node, block))
