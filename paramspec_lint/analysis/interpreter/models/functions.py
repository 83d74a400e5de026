"""Models of the decorators, and of the other functions that take a function apart."""

from paramspec_lint.analysis.interpreter import (
    delegates,
    managers,
    mappings,
    objects,
    sequences,
    variables,
)
from paramspec_lint.analysis.interpreter.escapes import dependencies_of_call, is_unwieldy
from paramspec_lint.analysis.interpreter.models import inspecting
from paramspec_lint.analysis.interpreter.models.call import Call, Model
from paramspec_lint.analysis.interpreter.values import (
    NONE,
    Arguments,
    Cell,
    Constant,
    Foreign,
    Function,
    Instance,
    Object,
    Origin,
    Partial,
    Value,
    is_the_function,
    of,
    source,
    unknown,
)
from paramspec_lint.model import effects
from paramspec_lint.model.effects import IDENTITY, Effect

CALL_METHOD = "operator.methodcaller.__call__"


def gives_back(position: int) -> Model:
    return lambda call: next(iter(call.values[position:]), None)


def decorator(effect: Effect) -> Model:
    def model(call: Call) -> Value | None:
        if not call.values or not delegates.can_be_decorated(call.values[-1]):
            return None
        return delegates.wrapped(call.values[-1], effect, call.name, call.place)

    return model


def factory(decorator: str) -> Model:
    """`decorator` names the model of what it returns. Given a function, it is that itself."""

    def model(call: Call) -> Value | None:
        made = of(Foreign(decorator))
        is_bare = (
            call.name == "functools.lru_cache"
            and call.values
            and delegates.can_be_decorated(call.values[0])
        )
        return call.machine.call_now(made, call.arguments, call.place) if is_bare else made

    return model


def wraps(call: Call) -> Value:
    wrapped = call.named("wrapped", 0) or unknown(call.place)
    arguments = Arguments((), Cell(fields={"wrapped": wrapped}))
    return of(
        Partial(of(Foreign("functools.update_wrapper")), arguments, call.place, is_method=True)
    )


def update_wrapper(call: Call) -> Value | None:
    wrapper, wrapped = call.named("wrapper", 0), call.named("wrapped", 1)
    if not (wrapper and wrapped):
        return None
    if wrapper.only(Instance):
        objects.store(call.machine, wrapper, "__wrapped__", wrapped, call.place)
        for name in ("__name__", "__qualname__"):
            copied = call.machine.attribute(wrapped, name, call.place)
            objects.store(call.machine, wrapper, name, copied, call.place)
    if is_the_function(wrapper):
        return delegates.wrapped(wrapper, IDENTITY, call.name, call.place)
    return wrapper


def partial(call: Call) -> Value | None:
    if not call.values or is_unwieldy(call.arguments.values):
        return None
    return of(Partial(call.values[0], call.arguments.after(1), call.place))


def method_caller(call: Call) -> Value | None:
    """A partial of `call_method`, which is given the object last."""
    return partial(call._replace(arguments=call.arguments.behind(of(Foreign(CALL_METHOD)))))


def call_method(call: Call) -> Value | None:
    match call.arguments.positional:
        case [Value([Constant(str(name))]), *positional, Value() as holder]:
            method = call.machine.attribute(holder, name, call.place)
            arguments = call.arguments._replace(positional=tuple(positional))
            return call.machine.call_now(method, arguments, call.place)
    return None


def partial_method(call: Call) -> Value | None:
    keywords = call.arguments.keywords
    if keywords.has_keywords or keywords.others.atoms:
        return None
    cell = Cell("tuple", call.arguments.positional, keywords.fields)
    return of(Object(call.name, call.place, call.machine.allocate(call.place.node, cell)))


def bind_partial_method(call: Call) -> Value | None:
    match call.values:
        case [Value([Object(address=address)]), instance] if address:
            cell = call.machine.cell(address)
            arguments = Arguments(cell.items[1:], Cell(fields=cell.fields)).behind(instance)
            return partial(call._replace(arguments=arguments.behind(*cell.items[:1])))
    return None


def bind_method(call: Call) -> Value | None:
    if len(call.values) < 2:
        return None
    function, instance = call.values[:2]
    if call.name == "types.FunctionType.__get__" and instance == NONE:
        return function
    return variables.bound(function, instance, call.place)


def context_decorator(call: Call) -> Value | None:
    """Such an object wraps a function in a `with`."""
    machine, place = call.machine, call.place
    if len(call.values) != 2 or not delegates.can_be_decorated(call.values[1]):
        return None
    undo = machine.snapshot()
    end = machine.attempt(
        machine.state, lambda: managers.swallow(machine, call.values[0], False, place)
    )
    undo()
    lost = effects.unknown_result(place.obstacle("may swallow an error"))
    return delegates.wrapped(
        call.values[1], Effect(result=lost) if end else IDENTITY, call.name, place
    )


def signature(call: Call) -> Value:
    if call.values and all(isinstance(atom, Function) for atom in call.values[0].atoms):
        return of(Object("inspect.Signature", call.place)).depending_on(source(Origin.FUNCTION))
    return inspecting.reads(call)


def bind(call: Call) -> Value:
    """It accepts just the calls that the function does."""
    machine, place, arguments = call.machine, call.place, call.arguments.after(1)
    machine.may_raise(dependencies_of_call(machine, arguments))
    fields: dict[object, Value] = {
        "args": sequences.new_sequence(machine, "tuple", arguments.positional, place),
        "kwargs": mappings.new_dict(machine, arguments.keywords, place),
    }
    fields["arguments"] = fields["kwargs"]
    machine.log.is_bound = True
    return of(
        Object(
            "inspect.BoundArguments",
            place,
            machine.allocate(call.name, Cell("instance", fields=fields)),
        )
    )
