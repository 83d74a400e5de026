"""An expression like `app.route("/").name`, reduced to its steps: `("app", "route", "('", "name")`.

A chain is all that the index keeps of an expression. Its first step is a global name, or starts
with one of the marks below. Each later step is an attribute, or a call. A last mark may say
what becomes of the value.
"""

import ast

from paramspec_lint.source import tree

Chain = tuple[str, ...]

IMPORTED = "!"
"""Before the name of a module, with a dot for each level of a relative import."""
DEFINED = "#"
"""Before the qualified name of a function or class of the same module."""
SUPER = "^"
"""Before the qualified name of the class in which `super()` stands."""
UNKNOWN = "?"
CALL = "("
"""Before the keywords of the call, with commas between them."""
STORE = "="
"""After an attribute that is given a value."""
KEPT = ";"
"""After a value that is given a name or stands behind an `@`, both of which the index follows."""
RETURNED = "<"
PASSED = ">"
"""After a value that goes anywhere else, as into a call or a container."""
LITERAL = "'"
"""Among those keywords, for a call whose first argument is plainly no function."""

_LITERALS = frozenset({ast.Constant, ast.JoinedStr, ast.List, ast.Dict, ast.Tuple, ast.Set})


def is_call(step: str) -> bool:
    return step[0] == CALL


def last_word(step: str) -> str:
    if step[0] in (DEFINED, IMPORTED):
        return step[1:].rpartition(".")[2]
    return step


def without_calls(chain: Chain) -> Chain:
    while is_call(chain[-1]):
        chain = chain[:-1]
    return chain


def keywords_of(step: str) -> list[str]:
    return [word for word in step[1:].split(",") if word]


def call_step(call: ast.Call) -> str:
    if not call.keywords and not (call.args and type(call.args[0]) in _LITERALS):
        return CALL
    words = [keyword.arg for keyword in call.keywords if keyword.arg]
    if call.args and type(call.args[0]) in _LITERALS:
        words.insert(0, LITERAL)
    return CALL + ",".join(words)


def chain_of(node: ast.expr) -> Chain:
    """`cast(T, f)` and `partial(f, key=1)` are taken for `f`."""
    steps = []
    while True:
        if isinstance(node, ast.Attribute):
            steps.append(node.attr)
            node = node.value
        elif not isinstance(node, ast.Call):
            break
        elif inner := stands_for(node):
            node = inner
        else:
            steps.append(CALL)
            node = node.func
    steps.append(node.id if isinstance(node, ast.Name) else UNKNOWN)
    return tuple(steps[::-1])


def stands_for(call: ast.expr) -> ast.expr | None:
    if not isinstance(call, ast.Call) or isinstance(call.func, ast.Call):
        return None
    name = tree.last_name(call.func)
    if (name, len(call.args)) in (("cast", 2), ("partial", 1)):
        return call.args[-1]
    return None


def instance_of(annotation: ast.expr) -> Chain:
    """Return the chain of a value that has this annotation."""
    match annotation:
        case ast.Constant(str(text)) if all(name.isidentifier() for name in text.split(".")):
            return (*text.split("."), CALL)
        case ast.Constant(str()):
            return (UNKNOWN,)
        case ast.Subscript(generic, inner) if tree.last_name(generic) == "Optional":
            return instance_of(inner)
        case ast.BinOp(first) | ast.Subscript(first):
            return instance_of(first)
    return (*chain_of(annotation), CALL)
