"""Nest a shape, some steps, a call and a result into the source of one decorator."""

import ast
import copy
import re
import sys
import textwrap
from dataclasses import dataclass

PARAMETERS = "name: str, size: int, scale: int = 1"
# Two functions, since one that never gives None shows what is swallowed, and one that may give
# None shows what is replaced.
FUNCTIONS = """\
{decorators}
{define} order({parameters}) -> {order}:
    {give} Decimal(size)

{decorators}
{define} find({parameters}) -> {find}:
    {give} name if size else None
"""
SHARED_NAMES = {"fn", "args", "kwargs", "_"}
SWITCH = re.compile(r"\bON\b")


@dataclass(frozen=True)
class Decorator:
    subject: str
    fragments: tuple[str, ...]
    switches: tuple[str, ...]
    definitions: str
    applied: str
    outside: str

    def source(self):
        """Returns the module that the product and mypy are given."""
        switches = "".join(f'{name} = bool(os.environ.get("{name}"))\n' for name in self.switches)
        return with_imports(switches + self.code(f"@{self.applied}"))

    def spied_source(self):
        """Returns the same with a `SPY` under the decorator, and with the switches left unset."""
        return with_imports(self.code(f"@{self.applied}\n@SPY"))

    def code(self, decorators):
        return "\n\n".join([self.definitions, functions(self.subject, decorators), self.outside])


def functions(subject, decorators):
    words = {"define": "def", "give": "return", "parameters": PARAMETERS}
    words |= {"order": "Decimal", "find": "str | None", "decorators": decorators}
    match subject:
        case "coroutine":
            words["define"] = "async def"
        case "generator":
            words |= {"give": "yield", "order": "Iterator[Decimal]", "find": "Iterator[str | None]"}
        case "method":
            words["parameters"] = f"self, {PARAMETERS}"
            return "class Shop:\n" + textwrap.indent(FUNCTIONS.format(**words), "    ")
    return FUNCTIONS.format(**words)


def with_imports(code):
    used = set(re.findall(r"(?<![\w.])([a-z]\w*)\.\w", code)) & sys.stdlib_module_names
    lines = [f"import {name}" for name in sorted(used)]
    if "futures." in code:
        lines.append("import concurrent.futures")
    if "Iterator[" in code:
        lines.append("from collections.abc import Iterator")
    return "\n".join([*lines, "from decimal import Decimal", "", code])


def substituted(node, names):
    class Substitution(ast.NodeTransformer):
        def visit_Name(self, name):
            return copy.deepcopy(names.get(name.id, name))

    return Substitution().visit(node)


def bound_names(tree):
    """Returns the names that statements bind, without those of their functions and classes."""
    found = set()
    for node in ast.iter_child_nodes(tree):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                found.add(name)
            case ast.Name(name, ast.Store()):
                found.add(name)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                pass
            case _:
                found |= bound_names(node)
    return found - SHARED_NAMES


def hole(statement, name):
    """Returns the keywords of a statement `NAME` or `NAME(...)`, or None if it is another."""
    match statement:
        case ast.Expr(ast.Name(found)) if found == name:
            return {}
        case ast.Expr(ast.Call(ast.Name(found), [], keywords)) if found == name:
            return {keyword.arg: keyword.value for keyword in keywords}
    return None


class Nesting(ast.NodeTransformer):
    """Fills `REST` with the layers that are left, and `CALL` with the call."""

    def __init__(self, layers, call, names, is_async=False):
        self.layers, self.call, self.names, self.is_async = layers, call, names, is_async

    def visit_Expr(self, statement):
        renamed = hole(statement, "REST")
        if renamed is None:
            return self.generic_visit(statement)
        layer, *layers = self.layers
        names = self.names | renamed
        tree = substituted(ast.parse(layer), names)
        return Nesting(layers, self.call, names, self.is_async).visit(tree).body

    def visit_Name(self, name):
        if name.id != "CALL":
            return name
        call = substituted(ast.parse(self.call, mode="eval").body, self.names)
        if self.is_async:
            return ast.Await(call)
        return call

    def visit_FunctionDef(self, function):
        is_async = isinstance(function, ast.AsyncFunctionDef)
        return Nesting(self.layers, self.call, self.names, is_async).generic_visit(function)

    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef


class Setup(ast.NodeTransformer):
    """Fills `SETUP`. With `SETUP(on=self)`, what it binds becomes attributes of `self`."""

    def __init__(self, code):
        self.code, self.names = code, {}

    def visit_Expr(self, statement):
        options = hole(statement, "SETUP")
        if options is None:
            return statement
        tree = ast.parse(self.code)
        if "on" in options:
            self.names = {name: ast.Attribute(options["on"], name) for name in bound_names(tree)}
        return substituted(tree, self.names).body


def with_own_switches(fragments):
    """Returns each fragment's sections, and the switches. With one switch, paths would be dead."""
    sections, switches = [], []
    for fragment in fragments:
        name = f"ON_{len(switches) + 1}"
        sections.append({key: SWITCH.sub(name, code) for key, code in fragment.sections.items()})
        if sections[-1] != fragment.sections:
            switches.append(name)
    return sections, tuple(switches)


def have_clashing_names(sections):
    names = []
    for section in sections:
        names += set().union(*(bound_names(ast.parse(code)) for code in section.values()))
    return len(names) > len(set(names))


def compose(subject, fragments, chance):
    """Returns None unless the fragments fit: a shape, then steps, a call and a result."""
    if fragments[0].section("call"):
        fragments = [fragment for fragment in fragments if fragment.kind != "call"]
    sections, switches = with_own_switches(fragments)
    if have_clashing_names(sections):
        return None

    def joined(key):
        return "".join(section.get(key, "") for section in sections)

    def code_of(*kinds):
        return [s["code"] for f, s in zip(fragments, sections, strict=True) if f.kind in kinds]

    (call,) = code_of("call") or [sections[0]["call"]]
    setup = Setup(joined("decorator"))
    tree = setup.visit(ast.parse(sections[0]["code"]))
    tree = Nesting(code_of("step", "result"), call.strip(), setup.names).visit(tree)
    tree.body[:0] = ast.parse(joined("module")).body
    applied = chance.choice(sections[0].get("applied", "deco").strip().splitlines())
    outside = ""
    if joined("outside"):
        outside = "def outside():\n" + textwrap.indent(joined("outside"), "    ")
    names = tuple(fragment.name for fragment in fragments)
    return Decorator(subject, names, switches, ast.unparse(tree) + "\n", applied, outside)
