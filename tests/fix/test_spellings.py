"""A name or a docstring never justifies a type."""

import ast
import builtins
import random
import re

import pytest

from fix.cases import MODULES
from paramspec_lint import fix_source

# Each of these suggests something to a reader: a function, a class, a logger, a lock, an exit.
SUGGESTIVE = [
    *("fn", "func", "callback", "handler", "cls", "klass", "self", "text", "path", "value"),
    *("logger", "lock", "abort", "fail", "request", "args", "kwargs", "wrapped", "loop", "result"),
]


def local_names(module):
    """Those that mean nothing outside their function, so that renaming changes no behaviour."""
    functions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
    own, fixed = set(), set(vars(builtins))

    def visit(node, is_local):
        if isinstance(node, ast.arg):
            own.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            (own if is_local else fixed).add(node.id)
        elif isinstance(node, ast.keyword):
            fixed.add(node.arg)
        elif isinstance(node, ast.Constant):
            fixed.add(node.value)
        elif isinstance(node, ast.alias):
            fixed.add(node.asname or node.name)
        fixed.update([getattr(node, "name", None), *getattr(node, "kwd_attrs", ())])
        fixed.update(node.names if isinstance(node, ast.Global | ast.Nonlocal) else ())
        is_local = isinstance(node, functions) or (is_local and not isinstance(node, ast.ClassDef))
        for child in ast.iter_child_nodes(node):
            visit(child, is_local)

    visit(module, is_local=False)
    return sorted(own - fixed), fixed


def disguised(source, chance):
    module = ast.parse(source)
    names, fixed = local_names(module)
    choices = [name for name in SUGGESTIVE if name not in fixed]
    choices += [f"v{number}" for number in range(len(names))]
    new = dict(zip(names, chance.sample(choices, len(names)), strict=True))
    for node in ast.walk(module):
        if isinstance(node, ast.arg):
            node.arg = new.get(node.arg, node.arg)
        elif isinstance(node, ast.Name):
            node.id = new.get(node.id, node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.body = node.body[bool(ast.get_docstring(node)) :] or [ast.Pass()]
    return ast.unparse(module)


def verdicts(source):
    """For each decorator that is applied, its rule, whether it is fixed, and its types."""
    result = fix_source(source, unsafe_fixes=True)
    return {
        (found.name, found.rule, found.fixability, re.sub(r"\w+: |\(\w+, ", "", found.suggestion))
        for found in (*result.fixed, *result.findings)
        if found.affected
    }


@pytest.mark.newest_only
@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_renaming_and_dropping_docstrings_changes_no_verdict(seed):
    chance, count = random.Random(seed), 0
    for path in MODULES:
        source = ast.unparse(ast.parse(path.read_bytes()))
        expected, other = verdicts(source), disguised(source, chance)
        assert verdicts(other) == expected, f"{path.name}\n{other}"
        count += len(expected)
    assert count > 150
