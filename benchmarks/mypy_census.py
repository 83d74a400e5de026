"""Print, as JSON, what mypy makes of a package: its errors and its decorated functions.

    python mypy_census.py PACKAGE [--erasers]

With the flag, it also tells which of the package's own decorators erase each function.
It uses none of paramspec-lint, so that it can judge it.
"""

import json
import sys

from mypy import build, main, nodes, types


def decorated(statements, prefix):
    """The decorated functions and methods, with those under `if`, `try` and `with`."""
    for node in statements:
        if isinstance(node, nodes.ClassDef):
            yield from decorated(node.defs.body, f"{prefix}.{node.name}")
        elif isinstance(node, nodes.Decorator) and node.decorators:
            yield f"{prefix}.{node.name}", node
        elif isinstance(node, nodes.IfStmt | nodes.TryStmt | nodes.WithStmt):
            bodies = node.body if isinstance(node.body, list) else [node.body]
            for block in filter(None, [*bodies, getattr(node, "else_body", None)]):
                yield from decorated(block.body, prefix)


def has_parameters(found):
    found = types.get_proper_type(found)
    if isinstance(found, types.Instance):
        return any(isinstance(argument, types.Parameters) for argument in found.args)
    if isinstance(found, types.CallableType):
        return not found.is_ellipsis_args
    return isinstance(found, types.Overloaded)


def returned(callee):
    """Each type that a call of this may give."""
    callee = types.get_proper_type(callee)
    if isinstance(callee, types.FunctionLike):
        return [item.ret_type for item in callee.items]
    if isinstance(callee, types.Instance):
        return returned(method_type(callee, "__call__"))
    if isinstance(callee, types.UnionType):
        return [found for item in callee.items for found in returned(item)]
    return [callee] if isinstance(callee, types.AnyType) else []


def method_type(instance, name):
    """None if there is no such method, and `Any` if it has no annotations."""
    symbol = instance.type.get(name)
    return symbol and (symbol.type or types.AnyType(types.TypeOfAny.unannotated))


def is_erased(found):
    """`Any`, a callable that takes anything, or an object that gives its users one of those."""
    found = types.get_proper_type(found)
    if isinstance(found, types.Instance):
        if getter := method_type(found, "__get__"):
            return any(map(is_any, returned(getter)[-1:]))  # The last overload is the instance's.
        return is_erased(method_type(found, "__call__"))
    if isinstance(found, types.CallableType):
        stars = found.var_arg(), found.kw_arg()
        return found.is_ellipsis_args or all(star and is_any(star.typ) for star in stars)
    if isinstance(found, types.UnionType):
        return any(map(is_erased, found.items))
    return is_any(found)


def is_any(found):
    return isinstance(types.get_proper_type(found), types.AnyType)


class Erasers:
    """Finds the package's own decorators that erase a function."""

    def __init__(self, result, package):
        self.types, self.prefix = result.types, f"{package}."
        self.assigned = {
            target.node: statement.rvalue
            for module in result.files.values()
            for statement in module.defs
            if isinstance(statement, nodes.AssignmentStmt)
            for target in statement.lvalues
            if isinstance(target, nodes.NameExpr) and isinstance(target.node, nodes.Var)
        }

    def of(self, function):
        found = []
        for expression in self.erasing(function) if is_erased(function.var.type) else ():
            chain = list(self.definitions(expression, set()))
            own = [node for node in chain if node.fullname.startswith(self.prefix)]
            # A variable that only holds a library's decorator is not the package's own.
            if chain and chain[0] in own and not all(isinstance(n, nodes.Var) for n in own):
                names = [(node.fullname, isinstance(node, nodes.TypeInfo)) for node in own]
                found.append({"name": own[0].fullname, "definitions": names})
        return found

    def erasing(self, function):
        typed = [(each, self.types.get(each)) for each in function.decorators]
        found = [each for each, callee in typed if any(map(is_erased, returned(callee)))]
        if found or {nodes.ARG_STAR, nodes.ARG_STAR2} <= set(function.func.arg_kinds):
            return found
        # Precise overloads erase too, if a function with an `Any` in its type fits two of them.
        return [each for each, _ in typed if self.is_overloaded(each)]

    def is_overloaded(self, expression):
        return isinstance(self.referent(expression), nodes.OverloadedFuncDef)

    def definitions(self, expression, seen):
        """What a decorator's name refers to, then what that is made by or inherits from."""
        while isinstance(expression, nodes.CallExpr):
            expression = expression.callee
        node = self.referent(expression)
        if node is None or node in seen:
            return
        seen.add(node)
        yield node
        if isinstance(node, nodes.TypeAlias):
            node = getattr(types.get_proper_type(node.target), "type", None)
        if isinstance(node, nodes.TypeInfo):
            yield from node.mro
        elif node in self.assigned:
            yield from self.definitions(self.assigned[node], seen)

    def referent(self, expression):
        if isinstance(expression, nodes.RefExpr) and expression.node:
            return expression.node
        if not isinstance(expression, nodes.MemberExpr):
            return None
        owner = types.get_proper_type(self.types.get(expression.expr))
        if isinstance(owner, types.FunctionLike) and owner.is_type_obj():
            symbol = owner.type_object().get(expression.name)
        else:
            symbol = isinstance(owner, types.Instance) and owner.type.get(expression.name)
        return symbol.node if symbol else None


def census(package, with_erasers):
    flags = ["--check-untyped-defs", "--ignore-missing-imports", "--no-site-packages"]
    sources, options = main.process_options([package, *flags, "--no-incremental"])
    options.preserve_asts = True
    options.export_types = with_erasers
    result = build.build(sources, options)
    functions, shown, erasers, finder = {}, {}, {}, Erasers(result, package)
    for name, module in result.files.items():
        for function, node in decorated(module.defs, name) if name.split(".")[0] == package else ():
            while function in functions:
                function += "'"
            functions[function] = has_parameters(node.var.type)
            shown[function] = str(node.var.type)
            if with_erasers and (found := finder.of(node)):
                erasers[function] = found
    errors = [error for error in result.errors if ": error: " in error]
    return {"functions": functions, "types": shown, "errors": errors, "erasers": erasers}


if __name__ == "__main__":
    print(json.dumps(census(sys.argv[1], "--erasers" in sys.argv)))
