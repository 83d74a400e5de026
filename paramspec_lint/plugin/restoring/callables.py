"""A decorated function's type, from its own and from what its decorator is proven to do."""

from functools import partial

from mypy.checker import TypeChecker
from mypy.erasetype import erase_typevars
from mypy.nodes import (
    ARG_OPT,
    ARG_POS,
    ARG_STAR,
    ARG_STAR2,
    GDEF,
    Argument,
    SymbolTableNode,
    TypeInfo,
    Var,
)
from mypy.plugins.common import add_method_to_class
from mypy.typeops import get_all_type_vars, make_simplified_union
from mypy.types import (
    CallableType,
    FunctionLike,
    Instance,
    NoneType,
    Type,
    TypeVarId,
    UnpackType,
    get_proper_type,
)

from paramspec_lint.baseline.observations import Loss
from paramspec_lint.model.effects import Effect
from paramspec_lint.model.passing import Layers
from paramspec_lint.plugin.losses import loss_between
from paramspec_lint.plugin.restoring.parameters import Slot, behind, widened
from paramspec_lint.plugin.restoring.terms import own_type, result_type, unknown
from paramspec_lint.plugin.type_shapes import bound_member, is_any

_OPEN_FUNCTION = "<decorated function>"


def restored(
    effect: Effect, function: CallableType, seen: Type, is_method: bool, checker: TypeChecker
) -> Type:
    """`seen` is what mypy makes of it. A half that mypy has not lost stays as it is."""
    call = _call_of(seen)
    lost = loss_between(function, call, is_method) if call else Loss.BOTH
    if call and Loss.RESULT not in lost:
        returns = call.ret_type
    else:
        returns = result_type(effect.result, function.ret_type, checker)
    found = None
    if Loss.PARAMETERS in lost:
        found = with_layers(function, effect.parameters.in_full, checker)
    keeps_guard = found is not None and effect.transparent
    if found is None:
        gains_nothing = returns == call.ret_type if call else is_any(returns)
        if gains_nothing:
            return seen
        found = call or taking_anything(function)
    elif is_method:
        found = _with_receiver(found)
    found = found.copy_modified(
        ret_type=returns,
        type_guard=function.type_guard if keeps_guard else None,
        type_is=function.type_is if keeps_guard else None,
        fallback=_fallback(seen, checker),
        implicit=False,  # Or else each call would be an error under `--disallow-untyped-calls`.
    )
    return _without_unsolved(found, function)


def restored_overload(
    effect: Effect, overload: CallableType, seen: Type, is_method: bool, checker: TypeChecker
) -> CallableType:
    """With the keywords and attributes that a decorator of the implementation adds."""
    found = overload
    if not is_variadic(overload):
        for layer in effect.parameters.in_full or ():
            slots = widened(layer, slots_of(found), partial(own_type, checker=checker))
            found = with_slots(found, slots)
    if is_method:
        found = _with_receiver(found)
    if isinstance(get_proper_type(seen), Instance):
        found = found.copy_modified(fallback=_fallback(seen, checker))
    return found


def merged(overloads: list[CallableType]) -> CallableType | None:
    """Return one signature that accepts what any overload does, if all have the same parameters."""
    first, rows = overloads[0], list(map(slots_of, overloads))
    shapes = {tuple((s.name, s.kind.is_positional(star=True)) for s in row) for row in rows}
    stars = {tuple(slot.kind.is_star() for slot in row) for row in rows}
    if len(shapes) > 1 or len(stars) > 1 or any(map(is_variadic, overloads)):
        return None
    own = {variable.id for each in overloads for variable in each.variables}
    slots = []
    for column in zip(*rows, strict=True):
        typ = make_simplified_union([erase_typevars(slot.type, own) for slot in column])
        slots.append(max(column, key=lambda slot: slot.kind.is_optional())._replace(type=typ))
    return with_slots(first, slots).copy_modified(ret_type=unknown(), variables=[])


def _with_receiver(method: CallableType) -> CallableType:
    """mypy binds no `self` that is optional."""
    if method.arg_kinds[:1] != [ARG_OPT]:
        return method
    return method.copy_modified(arg_kinds=[ARG_POS, *method.arg_kinds[1:]])


def _call_of(seen: Type) -> CallableType | None:
    match get_proper_type(seen):
        case CallableType() as call:
            return call
        case Instance() as instance:
            if isinstance(member := bound_member(instance, "__call__"), CallableType):
                return member
    return None


def with_layers(
    function: CallableType, layers: Layers | None, checker: TypeChecker
) -> CallableType | None:
    if layers is None or (is_variadic(function) and any(layer.keywords for layer in layers)):
        return None
    if not layers:
        return function
    if function.is_ellipsis_args:
        return None  # A decorator below has lost them, and a few names would only hide that.
    slots = slots_of(function)
    convert = partial(own_type, checker=checker)
    for layer in layers:
        if (outer := behind(layer, slots, function.is_kw_arg, convert)) is None:
            return None
        slots = outer
    if is_variadic(function) and slots[-2:] != slots_of(function)[-2:]:
        return None
    return with_slots(function, slots)


def is_variadic(function: CallableType) -> bool:
    """Its parameters end in a type variable, beside which no keyword may stand."""
    has_unpack = any(isinstance(typ, UnpackType) for typ in function.arg_types)
    return has_unpack or function.param_spec() is not None


def slots_of(function: CallableType) -> list[Slot]:
    plain = function.with_unpacked_kwargs()
    return [
        Slot(None if kind.is_star() else name, kind, typ)
        for name, kind, typ in zip(plain.arg_names, plain.arg_kinds, plain.arg_types, strict=True)
    ]


def with_slots(function: CallableType, slots: list[Slot]) -> CallableType:
    stars = {ARG_STAR: "args", ARG_STAR2: "kwargs"}
    return function.copy_modified(
        arg_names=[stars.get(slot.kind, slot.name) for slot in slots],
        arg_kinds=[slot.kind for slot in slots],
        arg_types=[slot.type for slot in slots],
        unpack_kwargs=False,
        is_ellipsis_args=False,
        definition=None,
    )


def taking_anything(function: CallableType) -> CallableType:
    slots = [Slot(None, ARG_STAR, unknown()), Slot(None, ARG_STAR2, unknown())]
    found = with_slots(function, slots)
    return found.copy_modified(arg_names=[None, None], is_ellipsis_args=True)


def _without_unsolved(found: CallableType, function: CallableType) -> CallableType:
    """A type variable that no parameter has any longer would be solved as `Never`."""

    def ids_in(types: list[Type]) -> set[TypeVarId]:
        return {variable.id for typ in types for variable in get_all_type_vars(typ)}

    unsolved = {v.id for v in function.variables} & ids_in(function.arg_types)
    unsolved -= ids_in(found.arg_types)
    if not unsolved:
        return found
    return found.copy_modified(
        ret_type=erase_typevars(found.ret_type, unsolved),
        variables=[variable for variable in found.variables if variable.id not in unsolved],
    )


def _fallback(seen: Type, checker: TypeChecker) -> Instance:
    """The class whose attributes it has: all that mypy allowed before."""
    proper = get_proper_type(erase_typevars(seen))
    if isinstance(proper, Instance):
        return proper
    if isinstance(proper, FunctionLike):
        return proper.fallback
    if _OPEN_FUNCTION not in checker.tree.names:
        symbol = SymbolTableNode(GDEF, _open_function(checker), False, plugin_generated=True)
        checker.tree.names[_OPEN_FUNCTION] = symbol
    info = checker.tree.names[_OPEN_FUNCTION].node
    assert isinstance(info, TypeInfo)
    return Instance(info, [])


def _open_function(checker: TypeChecker) -> TypeInfo:
    """A class of functions that have any attribute, since decorators and their users set some."""
    bases = [checker.named_type("builtins.function")]
    module = checker.tree.fullname
    definition, info = checker.make_fake_typeinfo(module, _OPEN_FUNCTION, _OPEN_FUNCTION, bases)
    name, value = (
        Argument(Var(word), typ, None, ARG_POS)
        for word, typ in (("name", checker.named_type("builtins.str")), ("value", unknown()))
    )
    add_method_to_class(checker, definition, "__getattr__", [name], unknown())
    add_method_to_class(checker, definition, "__setattr__", [name, value], NoneType())
    return info
