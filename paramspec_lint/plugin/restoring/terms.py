"""Turn the analysis's terms into mypy's types."""

from mypy.checker import TypeChecker
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import Import, ImportAll, ImportFrom, MypyFile, TypeInfo
from mypy.subtypes import is_proper_subtype
from mypy.typeops import make_simplified_union
from mypy.types import (
    AnyType,
    Instance,
    NoneType,
    TupleType,
    Type,
    TypeOfAny,
    UnionType,
    get_proper_type,
)
from mypy.typevars import fill_typevars_with_any

from paramspec_lint.model import types as terms
from paramspec_lint.model.effects import Result
from paramspec_lint.model.passing import Named
from paramspec_lint.plugin.type_shapes import is_any

# Classes that mypy does not know by the name that the analysis has for them.
_GIVEN = {
    "ContextManager": "contextlib._GeneratorContextManager",
    "AsyncContextManager": "contextlib._AsyncGeneratorContextManager",
    "asyncio.Future": "asyncio.futures.Future",
    "asyncio.Task": "asyncio.tasks.Task",
    "concurrent.futures.Future": "concurrent.futures._base.Future",
}
_TAKEN = {
    "ContextManager": "contextlib.AbstractContextManager",
    "AsyncContextManager": "contextlib.AbstractAsyncContextManager",
}


def unknown() -> AnyType:
    return AnyType(TypeOfAny.special_form)


def or_none(typ: Type) -> Type:
    if is_any(typ):
        return typ
    return make_simplified_union([typ, NoneType()])


def own_type(named: Named, wanted: Type, checker: TypeChecker) -> Type:
    """Return the type of a wrapper's parameter, which the function takes as `wanted`.

    A wrapper that declares more than the function takes is trusted to make the argument fit.
    """
    if named.type == terms.ANY or terms.variables(named.type):
        return wanted
    declared, proper = type_for(named.type, checker), get_proper_type(wanted)
    if is_any(declared) and isinstance(named.type, terms.Written) and isinstance(proper, Instance):
        name = named.type.text.rpartition(".")[2]
        for base in proper.type.mro:
            if base.name == name:
                return map_instance_to_supertype(proper, base)
    if not is_any(wanted) and is_proper_subtype(declared, wanted):
        return wanted
    return declared


def result_type(result: Result, returned: Type, checker: TypeChecker) -> Type:
    """What callers get, if the function returns `returned`."""
    if result.unchanged:
        return returned if terms.variables(result.gives) else type_for(result.gives, checker)
    return type_for(result.gives, checker, _solve(result.takes, returned, checker))


def type_for(term: terms.Type, checker: TypeChecker, value: Type | None = None) -> Type:
    """`value` is what `R` stands for. Whatever has no sure counterpart is `Any`."""
    if term == terms.R and value:
        return value
    if isinstance(term, terms.Written) and term.meaning:
        term = term.meaning
    if not isinstance(term, terms.Standard) or isinstance(term, terms.Local) or term == terms.ANY:
        return unknown()
    if term == terms.NONE:
        return NoneType()
    args = [type_for(argument, checker, value) for argument in term.args]
    if term.name == "|":
        return make_simplified_union(args)
    info = _class_named(_GIVEN.get(term.name, term.name), checker)
    if info is None or info.typeddict_type or (info.tuple_type and info.type_vars):
        return unknown()
    if info.tuple_type or info.has_param_spec_type or info.has_type_var_tuple_type:
        return fill_typevars_with_any(info)
    if term.name == "tuple" and args and terms.ELLIPSIS not in term.args:
        return TupleType(args, Instance(info, [unknown()]))
    count = len(info.type_vars)
    return Instance(info, [*args, *[unknown()] * count][:count])


def _solve(wanted: terms.Type, found: Type, checker: TypeChecker) -> Type:
    """What `R` is when the function returns `found`."""
    if wanted == terms.R:
        return found
    proper = get_proper_type(found)
    if terms.members(wanted) == (terms.R, terms.NONE):
        items = proper.items if isinstance(proper, UnionType) else [found]
        others = [item for item in items if not isinstance(get_proper_type(item), NoneType)]
        return UnionType.make_union(others) if others else unknown()
    carried = terms.carried(wanted)
    if not (carried and isinstance(wanted, terms.Standard) and isinstance(proper, Instance)):
        return unknown()
    info = _class_named((_GIVEN | _TAKEN).get(wanted.name, wanted.name), checker)
    if not (info and proper.type.has_base(info.fullname)):
        return unknown()
    inner = map_instance_to_supertype(proper, info).args[wanted.args.index(carried.value)]
    return _solve(carried.value, inner, checker)


def _class_named(name: str, checker: TypeChecker) -> TypeInfo | None:
    module, _, name = name.rpartition(".")
    module = module or ("builtins" if name.islower() else "typing")
    tree = checker.modules.get(module) if _is_always_loaded(module, checker.tree) else None
    symbol = tree.names.get(name) if tree else None
    return symbol.node if symbol and isinstance(symbol.node, TypeInfo) else None


def _is_always_loaded(module: str, user: MypyFile) -> bool:
    """Any other is there in one run of mypy and not in the next, which must agree."""
    if module in ("builtins", "typing", "contextlib"):
        return True
    imported = [user.fullname]
    for statement in user.imports:
        if isinstance(statement, Import):
            imported += [name for name, _ in statement.ids]
        elif isinstance(statement, ImportFrom | ImportAll) and not statement.relative:
            imported.append(statement.id)
    return module.partition(".")[0] in {name.partition(".")[0] for name in imported}
