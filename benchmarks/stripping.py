"""Take the annotations off a package's ParamSpec and `F -> F` decorators.

Their factories and wrappers lose theirs too, and their overloads and casts go. The declarations
of the type variables stay. A changed file is printed anew from its tree, so it loses its comments.
"""

import ast
import re
from pathlib import Path

FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def strip(package: Path) -> None:
    trees = {path: ast.parse(path.read_bytes()) for path in sorted(package.rglob("*.py"))}
    declared = {path: declared_variables(tree) for path, tree in trees.items()}
    anywhere = set().union(*declared.values())
    for path, tree in trees.items():
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
        imported = {alias.asname or alias.name for alias in imports if alias.name in anywhere}
        stripper = Stripper(declared[path] | imported)
        stripper.visit(tree)
        if stripper.has_stripped:
            path.write_text(ast.unparse(ast.fix_missing_locations(tree)) + "\n", encoding="utf-8")


def words(*nodes):
    """The names in annotations, quoted or not."""
    return {word for node in nodes if node for word in re.findall(r"\w+", ast.unparse(node))}


def last_name(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def declared_variables(tree):
    """ParamSpecs, TypeVars that are bound to a callable, and aliases that are built on them."""
    variables, callables = set(), {"Callable", "FunctionType"}
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                value = node.value
            case _:
                continue
        maker = last_name(value.func) if isinstance(value, ast.Call) else None
        if maker == "ParamSpec" or (maker == "TypeVar" and words(*value.keywords) & callables):
            variables.add(name)
        elif isinstance(value, ast.Subscript) and last_name(value.value) == "Callable":
            (variables if words(value) & variables else callables).add(name)
    return variables


def is_overload(function):
    return "overload" in map(last_name, function.decorator_list)


class Stripper(ast.NodeTransformer):
    def __init__(self, variables):
        self.variables = variables
        self.has_stripped = False

    def visit_ClassDef(self, node):
        """A class's own type variables do not make its methods decorators."""
        outer, self.variables = self.variables, self.variables - words(*node.bases)
        self.generic_visit(node)
        self.variables = outer
        return node

    def generic_visit(self, node):
        for field in ("body", "orelse"):
            if isinstance(block := getattr(node, field, None), list) and block:
                setattr(node, field, self.stripped(block) or [ast.Pass()])
        return super().generic_visit(node)

    def stripped(self, block):
        functions = [node for node in block if isinstance(node, FUNCTIONS)]
        names = {function.name for function in functions if self.is_decorator(function)}
        chosen = [function for function in functions if function.name in names]
        for function in chosen:
            self.has_stripped = True
            Unannotator(self.variables).visit(function)
        return [node for node in block if not (node in chosen and is_overload(node))]

    def is_decorator(self, function):
        """Its result is typed with such a variable, or it returns an inner function that is."""
        if words(function.returns) & self.variables:
            return True
        inner = (node for node in function.body if isinstance(node, FUNCTIONS))
        returns = (node.value for node in ast.walk(function) if isinstance(node, ast.Return))
        returned = set(map(last_name, returns))
        return any(node.name in returned and self.is_decorator(node) for node in inner)


class Unannotator(ast.NodeTransformer):
    def __init__(self, variables):
        self.variables = variables

    def visit_FunctionDef(self, node):
        node.returns = None
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_arg(self, node):
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node):
        self.generic_visit(node)
        if not words(node.annotation) & self.variables:
            return node
        return ast.Assign([node.target], node.value) if node.value else ast.Pass()

    def visit_Call(self, node):
        self.generic_visit(node)
        is_cast = last_name(node.func) == "cast" and len(node.args) == 2
        return node.args[1] if is_cast and words(node.args[0]) & self.variables else node
