"""Read an annotation into a type term, seeing through aliases, quotes and import styles."""

import ast
import builtins
import re
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code.imports import imported, imported_definition, is_imported_class
from paramspec_lint.analysis.code.names import (
    Defined,
    External,
    Referent,
    Value,
    external_name,
    resolve,
)
from paramspec_lint.analysis.code.scopes import Scope, once_per_scope
from paramspec_lint.index.imports import Symbol
from paramspec_lint.model import types
from paramspec_lint.model.types import ANY, ELLIPSIS, NONE, Standard, Type, Variable, Written
from paramspec_lint.source import tree

# The generics that the analysis looks inside, with the arguments that a bare one has.
_GENERICS: dict[str, tuple[Type, ...]] = {
    "Callable": (ELLIPSIS, ANY),
    "Awaitable": (ANY,),
    "Coroutine": (ANY, ANY, ANY),
    "Iterable": (ANY,),
    "Iterator": (ANY,),
    "Generator": (ANY, ANY, ANY),
    "AsyncIterable": (ANY,),
    "AsyncIterator": (ANY,),
    "AsyncGenerator": (ANY, ANY),
    "ContextManager": (ANY,),
    "AsyncContextManager": (ANY,),
    "Concatenate": (ELLIPSIS,),
    "Any": (),
    "NoReturn": (),
}
_SYNONYMS = {
    "contextlib.AbstractContextManager": "typing.ContextManager",
    "contextlib.AbstractAsyncContextManager": "typing.AsyncContextManager",
    "typing.Never": "typing.NoReturn",
    **{f"typing.{name.title()}": f"builtins.{name}" for name in ("list", "dict", "tuple", "set")},
    "typing.FrozenSet": "builtins.frozenset",
}
_FUTURES = ("asyncio.Future", "asyncio.Task", "concurrent.futures.Future")
CONTAINERS = frozenset({"list", "dict", "tuple", "set", "frozenset"})
SIMPLE_BUILTINS = frozenset({"object", "str", "bytes", "int", "float", "bool"})
_TYPE_COMMENT = re.compile(r"#\s*type:\s*(?!ignore\b)([^#]+)")


@dataclass(frozen=True)
class _Context:
    scope: Scope
    """Where the text stands."""
    quoted: bool = False
    depth: int = 0


def parameter_type(function: Scope, parameter: ast.arg) -> Type | None:
    node = parameter.annotation or _commented(function).get(parameter.arg)
    return _of_function(node, function, quoted=not parameter.annotation)


def return_type(function: Scope) -> Type | None:
    node = function.return_annotation or _commented(function).get("return")
    return _of_function(node, function, quoted=not function.return_annotation)


def _of_function(node: ast.expr | None, function: Scope, quoted: bool) -> Type | None:
    if node is None:
        return None
    key = (_of_function, node)
    if key not in function.memo:
        own = {parameter.name: parameter for parameter in tree.type_parameters(function.node)}
        function.memo[key] = _read(node, _Context(function.outer, quoted), own)
    found: Type = function.memo[key]
    return found


def read_annotation(node: ast.expr, scope: Scope) -> Type:
    """A variable's, which Python never evaluates inside a function."""
    return _read(node, _Context(scope, quoted=scope.is_function), {})


def type_comment_line(function: Scope) -> int | None:
    """The line of a `# type: (...) -> ...` comment."""
    source = function.module.source
    if not isinstance(function.node, tree.Function):
        return None
    for line in range(function.node.lineno, function.body[0].lineno):
        if _TYPE_COMMENT.search(source.line(line)) and re.search(r"#.*->", source.line(line)):
            return line
    return None


def is_convertible(function: Scope, line: int) -> bool:
    """Whether a type comment stands alone, and holds the types of all the parameters."""
    found = re.fullmatch(r"\s*#\s*type:\s*(\([^#]*)", function.module.source.line(line))
    return bool(found and _commented(function)) and "(...)" not in function.module.source.line(line)


def _commented(function: Scope) -> dict[str, ast.expr]:
    return _read_type_comments(function) or {}


@once_per_scope
def _read_type_comments(function: Scope) -> dict[str, ast.expr]:
    line = type_comment_line(function)
    if line is None:
        return {}

    def comment_on(number: int) -> str:
        found = _TYPE_COMMENT.search(function.module.source.line(number))
        return found.group(1).strip() if found else ""

    parameters = tree.all_parameters(function.arguments)
    try:
        signature = ast.parse(comment_on(line), mode="func_type")
        found = {"return": signature.returns}
        if [ast.unparse(node) for node in signature.argtypes] == ["..."]:
            texts = {p.arg: comment_on(p.lineno) for p in parameters if p.lineno != line}
            return found | {n: ast.parse(t, mode="eval").body for n, t in texts.items() if t}
    except SyntaxError:
        return {}
    # The comment may leave out `self`.
    names = reversed([parameter.arg for parameter in parameters])
    return found | dict(zip(names, reversed(signature.argtypes), strict=False))


_Own = dict[str, tree.TypeParameter]


def _read(node: ast.expr, place: _Context, own: _Own) -> Type:
    if (text := tree.string_value(node)) is not None:
        try:
            inner = ast.parse(f"({text})", mode="eval").body
        except (SyntaxError, ValueError):
            return Written(text, portable=False)
        return _read(inner, replace(place, quoted=True), own)
    if isinstance(node, ast.Constant):
        return ELLIPSIS if node.value is ... else NONE
    if isinstance(node, ast.List):
        return types.generic("[]", *(_read(item, place, own) for item in node.elts))
    if variable := _variable(node, place, own):
        return variable
    found = _standard(node, place, own) if place.depth < 8 else None
    written = _written(node, place, own)
    if isinstance(found, Standard):
        is_at_home = written.portable and place.scope.module.is_home
        return replace(found, written=written if is_at_home else None)
    if found:
        return found
    head = node.value if isinstance(node, ast.Subscript) else node
    return replace(written, meaning=class_named(head, place.scope, _subscripts(node, place, own)))


def class_named(node: ast.expr, scope: Scope, args: tuple[Type, ...] = ()) -> Standard | None:
    index = scope.module.index
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    if (symbol := imported_definition(node, scope)) and index.is_class(*symbol):
        return Standard(f"{index.dotted_name(symbol.path)}.{symbol.name}", args)
    found = _meaning(node, scope)
    if isinstance(found, Defined) and found.scope.is_class:
        return _full_name(found.scope, args)
    return Standard(found.name, args) if isinstance(found, External) else None


def _full_name(cls: Scope, args: tuple[Type, ...] = ()) -> Standard | None:
    if cls.outer.parent:
        return None
    return Standard(f"{cls.module.index.dotted_name(cls.module.path)}.{cls.name}", args)


def class_spelling(cls: Scope, call: object, scope: Scope) -> str | None:
    """How a call names a class, if an annotation in the module being analysed can do the same."""
    if not (isinstance(call, ast.Call) and scope.module.is_home):
        return None
    text = ast.unparse(call.func)
    is_global = scope.owner(text.partition(".")[0]) is scope.module.scope
    return text if is_global and tree.last_name(call.func) == cls.name else None


def instance_type(cls: Scope, spelling: str | None) -> Written | None:
    """None if the class is generic."""
    assert isinstance(cls.node, ast.ClassDef)
    if tree.type_parameters(cls.node) or any(isinstance(b, ast.Subscript) for b in cls.node.bases):
        return None
    if spelling is None:
        return Written(cls.name, portable=False, meaning=_full_name(cls))
    return Written(spelling, frozenset({spelling.partition(".")[0]}), meaning=_full_name(cls))


def is_union(term: Type | None) -> bool:
    return bool(types.arguments_of(term, "|"))


def _standard(node: ast.expr, place: _Context, own: _Own) -> Type | None:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return types.union(_read(side, place, own) for side in (node.left, node.right))
    head = node.value if isinstance(node, ast.Subscript) else node
    if not isinstance(head, ast.Name | ast.Attribute):
        return None
    found = _meaning(head, place.scope)
    if isinstance(found, Value):
        return _alias(node, found, place, own)
    if not isinstance(found, External):
        return None
    module, _, name = _SYNONYMS.get(found.name, found.name).partition(".")
    args = _subscripts(node, place, own)
    if module == "builtins" and (name in SIMPLE_BUILTINS or (name in CONTAINERS and args)):
        return Standard(name, args)
    if found.name == "builtins.callable":
        return types.ANY_FUNCTION
    if found.name in _FUTURES and len(args) == 1:
        return Standard(found.name, args)
    if module != "typing":
        return None
    if name in ("Optional", "Union") and args:
        return types.union([*args, *([NONE] if name == "Optional" else [])])
    if name not in _GENERICS or (name == "Callable" and len(args) not in (0, 2)):
        return None
    omitted = (NONE,) * (len(_GENERICS[name]) - len(args))
    return Standard(name, args + omitted if args else _GENERICS[name])


def _meaning(node: ast.expr, scope: Scope) -> Referent:
    """Most names in annotations are classes, of which there is nothing more to learn."""
    key = (_meaning, node.id if isinstance(node, ast.Name) else node)
    if key not in scope.memo:
        scope.memo[key] = None if is_imported_class(node, scope) else resolve(node, scope)
    found: Referent = scope.memo[key]
    return found


def _subscripts(node: ast.expr, place: _Context, own: _Own) -> tuple[Type, ...]:
    if not isinstance(node, ast.Subscript):
        return ()
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return tuple(_read(item, place, own) for item in items)


def _alias(node: ast.expr, target: Value, place: _Context, own: _Own) -> Type | None:
    if isinstance(target.node, ast.Call):
        return None
    meaning = _read(target.node, _Context(target.scope, depth=place.depth + 1), {})
    if not isinstance(meaning, Standard):
        return None
    variables, given = types.variables(meaning), _subscripts(node, place, own)
    unset = [ELLIPSIS if variable.is_param_spec else ANY for variable in variables]
    if given and len(given) != len(variables):
        return None
    return types.substitute(meaning, dict(zip(variables, given or unset, strict=True)))


def _variable(node: ast.expr, place: _Context, own: _Own) -> Variable | None:
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    if isinstance(node, ast.Name):
        around = (p for scope in place.scope.chain() for p in tree.type_parameters(scope.node))
        for parameter in (*own.values(), *around):
            if parameter.name == node.id:
                return Variable(node.id, parameter.is_param_spec, declared=True)
    found = _meaning(node, place.scope)
    if isinstance(found, Value) and isinstance(found.node, ast.Call):
        maker = external_name(found.node.func, found.scope)
        if maker in ("typing.TypeVar", "typing.ParamSpec", "typing.TypeVarTuple"):
            return Variable(ast.unparse(node), maker == "typing.ParamSpec", declared=True)
    return None


def is_bound_to_callable(variable: Type, function: Scope) -> bool:
    """For one of the author's type variables, as a function's annotations name it."""
    if parameter := _in_brackets(variable, function):
        return "Callable" in (parameter.bound or "")
    made = _declaration(variable, function)
    keywords = made[0].keywords if made else []
    bounds = (read_annotation(k.value, made[1]) for k in keywords if made and k.arg == "bound")
    return any(types.arguments_of(m, "Callable") for bound in bounds for m in types.members(bound))


def is_constrained(variable: Type, function: Scope) -> bool:
    """Such a variable widens a subclass to one of its types, and takes no other variable."""
    if parameter := _in_brackets(variable, function):
        return (parameter.bound or "").startswith("(")
    made = _declaration(variable, function)
    return made is not None and len(made[0].args) > 1


def _in_brackets(variable: Type, function: Scope) -> tree.TypeParameter | None:
    own = (p for scope in function.chain() for p in tree.type_parameters(scope.node))
    return next(
        (p for p in own if isinstance(variable, Variable) and p.name == variable.name), None
    )


def _declaration(variable: Type, function: Scope) -> tuple[ast.Call, Scope] | None:
    if not (isinstance(variable, Variable) and variable.declared):
        return None
    found = resolve(ast.parse(variable.name, mode="eval").body, function.outer)
    if isinstance(found, Value) and isinstance(found.node, ast.Call):
        return found.node, found.scope
    return None


def _written(node: ast.expr, place: _Context, own: _Own) -> Written:
    module = place.scope.module
    home = module.project.home.scope
    is_as_written = not place.quoted and node.lineno == node.end_lineno
    text = module.source.segment(node) if is_as_written else ast.unparse(node)
    inner = [node, *(_unquoted(node) if "'" in text or '"' in text else ())]
    words = [word for part in inner for word in ast.walk(part) if isinstance(word, ast.Name)]
    variables = tuple(filter(None, (_variable(word, place, own) for word in words)))
    names = frozenset(word.id for word in words) - {variable.name for variable in variables}
    owners = {place.scope.owner(name) for name in names}
    if module is home.module:
        portable = owners <= {None, module.scope}
    else:
        portable = not variables and all(_is_shared(name, place.scope, home) for name in names)
    lazy = place.quoted or postpones_annotations(module.scope) or module is not home.module
    return Written(text, names, variables, bool(lazy), portable)


def _is_shared(name: str, scope: Scope, home: Scope) -> bool:
    """Return True if a name of another module means the same in the one being analysed."""
    owner = scope.owner(name)
    if owner is None:
        return hasattr(builtins, name) and home.owner(name) is None
    word = ast.Name(name, ast.Load())
    theirs = imported(word, scope) or Symbol(scope.module.path, name)
    return owner.parent is None and theirs == imported(word, home)


def _unquoted(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Subscript) and tree.last_name(node.value) in ("Literal", "Annotated"):
        return []
    texts = filter(None, map(tree.string_value, ast.walk(node)))
    return [ast.Name(text, ast.Load()) for text in texts if text.isidentifier()]


@once_per_scope
def postpones_annotations(module: Scope) -> bool:
    return any(
        isinstance(binding.statement, ast.ImportFrom) and binding.statement.module == "__future__"
        for binding in module.bindings.get("annotations", [])
    )
