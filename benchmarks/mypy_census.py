"""Print, as JSON, what mypy makes of a package: its errors and its decorated functions.

    python mypy_census.py PACKAGE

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


def census(package):
    flags = ["--check-untyped-defs", "--ignore-missing-imports", "--no-site-packages"]
    sources, options = main.process_options([package, *flags, "--no-incremental"])
    options.preserve_asts = True
    result = build.build(sources, options)
    functions = {}
    for name, module in result.files.items():
        for function, node in decorated(module.defs, name) if name.split(".")[0] == package else ():
            while function in functions:
                function += "'"
            functions[function] = has_parameters(node.var.type)
    return {"functions": functions, "errors": [e for e in result.errors if ": error: " in e]}


if __name__ == "__main__":
    print(json.dumps(census(sys.argv[1])))
