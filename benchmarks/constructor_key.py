"""Import a package, and list the constructors that only hand their keywords to a closed signature.

    python constructor_key.py OUTPUT PACKAGE

A class counts if its own `__init__` uses its `**kwargs` once, in `super().__init__(...)`, and so
does each one after it in the class's real order of bases, up to one that has no `**kwargs`. Which
keywords it takes is learnt by binding them to each of those signatures in turn.
"""

import ast
import contextlib
import importlib
import inspect
import json
import pkgutil
import sys
import textwrap

from import_each import set_up_django

UNKNOWN = "unheard_of"
Parameter = inspect.Parameter


def modules_of(package):
    found = [importlib.import_module(package)]
    for module in found:
        for child in pkgutil.iter_modules(getattr(module, "__path__", []), f"{module.__name__}."):
            if child.name.rpartition(".")[2] not in ("__main__", "tests", "test", "testing"):
                # A module may need a database driver or another system.
                with contextlib.suppress(Exception, SystemExit):
                    found.append(importlib.import_module(child.name))
    return found


def uses(name, definition):
    return [node for node in ast.walk(definition) if getattr(node, "id", None) == name]


def call_of_super(definition):
    """Returns the call to which a function hands its `**kwargs`, or None if it does more."""
    for node in ast.walk(definition):
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super"), []), "__init__")):
                spread = [each.value for each in node.keywords if each.arg is None]
                starred = [each.value for each in node.args if isinstance(each, ast.Starred)]
                if starred and starred != uses(
                    getattr(definition.args.vararg, "arg", ""), definition
                ):
                    return None
                if spread and spread == uses(definition.args.kwarg.arg, definition):
                    return node
    return None


def chain_of(kind):
    """Returns each signature with its call of the next, or None unless the last is closed."""
    chain = []
    for base in kind.__mro__[:-1]:
        if (function := vars(base).get("__init__")) is None:
            continue
        if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
            return None
        signature = inspect.signature(function)
        if not any(each.kind is Parameter.VAR_KEYWORD for each in signature.parameters.values()):
            return [*chain, (signature, None)]
        try:
            definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        except (OSError, SyntaxError):
            return None
        if (call := call_of_super(definition)) is None:
            return None
        chain.append((signature, call))
    return None


def binds(chain, keywords, is_whole=True):
    """True if a call with these keywords, and no positional argument, gets through the chain."""
    positional, named = [], dict.fromkeys(keywords)
    for signature, call in chain:
        bind = signature.bind if is_whole else signature.bind_partial
        try:
            bound = bind(None, *positional, **named)
        except TypeError:
            return False
        if call is None:
            break
        bound.apply_defaults()
        rest = {signature.parameters[name].kind: value for name, value in bound.arguments.items()}
        supplied = dict.fromkeys(each.arg for each in call.keywords if each.arg)
        if supplied.keys() & rest[Parameter.VAR_KEYWORD].keys():
            return False
        named, positional = rest[Parameter.VAR_KEYWORD] | supplied, []
        for argument in call.args:
            if isinstance(argument, ast.Starred):
                positional += rest[Parameter.VAR_POSITIONAL]
            else:
                positional.append(None)
    return True


def entry(kind):
    """Returns None for a class that does not count, or that cannot be called by keywords alone."""
    chain = chain_of(kind)
    if "__init__" not in vars(kind) or not chain or len(chain) < 2:
        return None
    names = dict.fromkeys(name for signature, _ in chain for name in signature.parameters)
    real = [name for name in names if binds(chain, [name], is_whole=False)]
    if not binds(chain, real):
        return None
    required = [name for name in real if not binds(chain, set(real) - {name})]
    assert binds(chain, required) and not binds(chain, [*required, UNKNOWN]), kind
    return {"module": kind.__module__, "name": kind.__name__, "real": real, "required": required}


def main(output, package):
    sys.argv[1:] = []
    if package == "django":
        set_up_django()
    classes = [
        kind
        for module in modules_of(package)
        for name, kind in list(vars(module).items())
        if issubclass(type(kind), type)
        if (kind.__module__, kind.__qualname__) == (module.__name__, name)
    ]
    with open(output, "w") as file:
        json.dump(list(filter(None, map(entry, classes))), file)


if __name__ == "__main__":
    main(*sys.argv[1:])
