"""What each function of the standard library does, in one table at the end of this file.

To add one, name it in a group that fits, or write a model and list it. The test of the models then
asks for an example, and holds the model to what Python really does with it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from paramspec_lint.analysis.interpreter import (
    conditions,
    delegates,
    managers,
    mappings,
    objects,
    sequences,
    variables,
)
from paramspec_lint.analysis.interpreter.escapes import (
    dependencies,
    dependencies_of_call,
    escape,
    escape_contents,
    reading,
    unknown_call,
    without_rule,
)
from paramspec_lint.analysis.interpreter.evident import Typing
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.values import (
    BOOL,
    NONE,
    Argument,
    Arguments,
    Atom,
    Cell,
    Class,
    Constant,
    Fact,
    Foreign,
    Function,
    Instance,
    Many,
    Object,
    Origin,
    Outcome,
    Owner,
    Partial,
    Place,
    Reference,
    Super,
    Test,
    Typed,
    Unknown,
    Value,
    View,
    Wrapped,
    constant,
    is_the_function,
    of,
    of_type,
    option,
    source,
    typed,
    union,
    unknown,
    value_of,
)
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import effects, standard, types
from paramspec_lint.model.effects import AWAITED, CALLED, IDENTITY, Effect
from paramspec_lint.model.types import Standard


class Call(NamedTuple):
    machine: Machine
    name: str
    arguments: Arguments
    """A method's start with its object."""
    place: Place

    @property
    def values(self) -> list[Value]:
        return self.arguments.plain

    def named(self, keyword: str, position: int) -> Value | None:
        fields = self.arguments.keywords.fields
        return fields.get(keyword) or next(iter(self.values[position:]), None)


Model = Callable[[Call], Value | None]
"""None if the call is not one that the model knows."""


def call(machine: Machine, name: str, arguments: Arguments, place: Place) -> Value:
    model = MODELS.get(name)
    if found := model and model(Call(machine, name, arguments, place)):
        return found
    sources = dependencies_of_call(machine, arguments)
    found = unknown_call(machine, of(Foreign(name)), arguments, place)
    if not is_standard(name):
        phrase = f"is from `{name.partition('.')[0]}`, whose code was not found"
        missing = (replace(atom, phrase=phrase) for atom in found.each(Unknown))
        return found.with_atoms(missing).depending_on(source(Origin.UNREAD))
    if name in standard.MAY_NOT_RETURN:
        return found
    return Value(found.atoms, (found.sources | sources) - source(Origin.UNKNOWN_CALL))


def call_method(
    machine: Machine, holder: Atom, name: str, arguments: Arguments, place: Place
) -> Value:
    match holder:
        case Object(cls) | Typed(Standard("concurrent.futures.Future" as cls)):
            pass
        case Typed(Standard("str")) | Constant(str()):
            cls = "builtins.str"
        case Typed() | Constant():
            return unknown_call(machine, of(holder), arguments, place)
        case _:
            cls = "types.FunctionType"
    return call(machine, f"{cls}.{name}", arguments.behind(of(holder)), place)


# Functions that only look at their arguments.


def _shows(call: Call) -> Value:
    """It turns any object into text or a number, and keeps and changes none."""
    found = of_type(standard.CALL_RESULTS.get(call.name, types.NONE))
    return found.depending_on(dependencies_of_call(call.machine, call.arguments))


def _reads(call: Call) -> Value:
    """It changes no container, but may hand out what one holds."""
    machine, place = call.machine, call.place
    escape_contents(machine, call.arguments.keywords, place)
    sources = reading(machine, place, *map(value_of, call.arguments.positional))
    sources |= dependencies_of_call(machine, call.arguments)
    result = standard.CALL_RESULTS.get(call.name)
    return of_type(result).depending_on(sources) if result else unknown(place, sources)


def _len(call: Call) -> Value:
    reference = call.values[0].only(Reference) if call.values else None
    cell = call.machine.cell(reference.address) if reference else None
    if cell is None or cell.has_keywords:
        return _reads(call) if cell is None else _shows(call)
    sources = call.values[0].sources | cell.sources
    is_exact = all(isinstance(item, Value) for item in cell.items) and not cell.others.atoms
    if is_exact and not cell.fields:
        return constant(len(cell.items)).depending_on(sources)
    if cell.is_record and cell.kind == "dict":
        return typed("int").depending_on(sources)
    return typed("int").depending_on(
        sources | sequences.count_sources(cell.items) | cell.keys.sources
    )


def _bool(call: Call) -> Value | None:
    if len(call.values) != 1:
        return None
    return conditions.answer(call.machine, call.values[0], conditions.truth(call.machine))


def _asks(sieve: conditions.Sieve, fact: Fact | None) -> Model:
    """A test of one value. If that is the function, and it comes out true, `fact` holds."""

    def model(call: Call) -> Value | None:
        if not call.values:
            return None
        subject = call.values[0]
        found = conditions.answer(call.machine, subject, sieve)
        is_about_it = is_the_function(subject) or (
            subject.only(Unknown) and subject.has(Origin.FUNCTION)
        )
        changes_it = any(not atom.effect.transparent for atom in subject.each(Wrapped))
        if fact and found.atoms == BOOL.atoms and is_about_it and not changes_it:
            return found.with_atoms([Test(fact)])
        return found

    return model


def _perhaps_if_callable(atom: Atom, outcome: bool) -> Atom | None:
    return atom if conditions.being_callable(atom, True) or not outcome else None


def _isinstance(call: Call) -> Value | None:
    if len(call.values) != 2:
        return None
    sieve = conditions.being_of(call.machine, call.values[1], call.place)
    found = _asks(sieve, Fact.OF_A_CLASS)(call)
    return found and found.depending_on(call.values[1].sources)


# Attributes.


def _attribute_name(call: Call) -> str | None:
    name = call.values[1].only(Constant) if len(call.values) > 1 else None
    return name.value if name and isinstance(name.value, str) else None


def _getattr(call: Call) -> Value | None:
    machine, name = call.machine, _attribute_name(call)
    if len(call.values) < 2:
        return None
    holder, key, *default = call.values
    if holder.only(Owner):
        return objects.read_slot(machine, key, call.place, next(iter(default), None))
    if name is None or (name.startswith("__") and holder.each(Argument)):
        return None
    return union([machine.attribute(holder, name, call.place), *default])


def _hasattr(call: Call) -> Value:
    name = _attribute_name(call)
    if name and not name.startswith("__") and call.values[0].only(Argument):
        return BOOL.depending_on(call.values[0].sources)
    return _shows(call)


def _setattr(call: Call) -> Value | None:
    machine, name = call.machine, _attribute_name(call)
    if len(call.values) != 3:
        return None
    holder, key, value = call.values
    if holder.only(Owner):
        objects.write_slot(machine, key, value, call.place)
    elif name:
        objects.store(machine, holder, name, value, call.place)
    else:
        without_rule(machine, call.place, *call.values)
    return NONE


def _vars(call: Call) -> Value | None:
    return of(Owner(is_itself=False)) if call.values and call.values[0].only(Owner) else None


def _type(call: Call) -> Value | None:
    if len(call.values) != 1:
        return None
    if instance := call.values[0].only(Instance):
        return of(Class(instance.cls))
    return unknown(call.place, dependencies(call.machine, *call.values))


def _super(call: Call) -> Value | None:
    method = next((scope for scope in call.place.scope.chain() if scope.receiver), None)
    if method is None or method.receiver is None:
        return None
    found = variables.location(call.machine, method.receiver.arg)
    if found is None:
        return of(Super(method.outer, variables.parameter(method, method.receiver)))
    return of(Super(method.outer, call.machine.cell(found[0]).field(found[1])))


def _new_object(call: Call) -> Value | None:
    cls = call.values[-1].only(Class) if call.values else None
    return objects.allocate(call.machine, cls.scope, call.place) if cls else None


def _nothing(call: Call) -> Value:
    return NONE


def _property(call: Call) -> Value | None:
    getter = call.named("fget", 1)
    if getter:
        objects.store(call.machine, call.values[0], "fget", getter, call.place)
    return NONE


# Containers.


def _dict(call: Call) -> Value | None:
    machine, arguments = call.machine, call.arguments
    if len(call.values) != len(arguments.positional):
        return None
    cell = Cell(is_of_a_subclass=call.name != "builtins.dict")
    for value in call.values:
        cell = mappings.merged(cell, mappings.as_mapping(machine, value, call.place), call.place)
    cell = mappings.overlaid(machine, cell, arguments.keywords, call.place)
    return mappings.new_dict(machine, cell, call.place)


def _sequence(kind: str, keeps_order: bool = True) -> Model:
    def model(call: Call) -> Value | None:
        machine, place = call.machine, call.place
        escape_contents(machine, call.arguments.keywords, place)
        view = call.values[0].only(View) if call.values else None
        if view and machine.cell(view.address).has_keywords:
            copy = machine.allocate(place.node, mappings.copy_of(machine.cell(view.address)))
            return of(View(copy, view.name))
        if len(call.arguments.positional) > len(call.values[:1]):
            return None
        items = sequences.items_of(machine, call.values[0], place) if call.values else ()
        if call.name == "builtins.sorted" and union(map(value_of, items)).each(Outcome):
            items = (Many(unknown(place)),)  # A type variable does not promise that they compare.
        found = sequences.new_sequence(
            machine, kind, items if keeps_order else sequences.in_any_order(items), place
        )
        if call.name.startswith("builtins."):
            return found
        [reference] = found.each(Reference)
        machine.write(
            reference.address, machine.cell(reference.address)._replace(is_of_a_subclass=True)
        )
        return found

    return model


def _queue(call: Call) -> Value | None:
    return _sequence("list")(call._replace(arguments=Arguments()))


def _range(call: Call) -> Value:
    number = typed("int").depending_on(dependencies(call.machine, *call.arguments.values))
    count = call.values[0].only(Constant) if len(call.values) == 1 else None
    is_filled = count and count.is_fixed and isinstance(count.value, int) and count.value > 0
    items = (number, Many(number)) if is_filled else (Many(number),)
    return sequences.new_sequence(call.machine, "iterator", items, call.place)


def _in_pairs(call: Call) -> Value:
    """`zip`, and `enumerate`."""
    machine, place = call.machine, call.place
    columns = [
        sequences.items_of(machine, value_of(item), place) for item in call.arguments.positional
    ]
    if call.name == "builtins.enumerate":
        columns = [(Many(typed("int")),), *columns[:1]]
    row = tuple(union(map(value_of, column)) for column in columns)
    sources = frozenset().union(*map(sequences.count_sources, columns))
    pair = sequences.new_sequence(machine, "tuple", row, place).depending_on(sources)
    return sequences.new_sequence(machine, "iterator", (Many(pair),), place)


def _next(call: Call) -> Value | None:
    if not call.values or not call.values[0].only(Reference):
        return None
    items = sequences.items_of(call.machine, call.values[0], call.place)
    sequences.call_method(
        call.machine, call.values[0].each(Reference)[0].address, "reverse", Arguments(), call.place
    )
    sources = sequences.count_sources(items)
    call.machine.may_raise(sources)
    return (
        union([*map(value_of, items), *call.values[1:]]).depending_on(sources) | Value()
        if items
        else None
    )


def _copy(call: Call) -> Value | None:
    machine = call.machine

    def copied(atom: Atom) -> Value:
        if isinstance(atom, Reference):
            return of(
                Reference(
                    machine.allocate(call.place.node, mappings.copy_of(machine.cell(atom.address)))
                )
            )
        return (
            without_rule(machine, call.place, of(atom))
            if isinstance(atom, Instance | Object)
            else of(atom)
        )

    return machine.for_each(call.values[0], copied) if call.values else None


def _namespace(call: Call) -> Value | None:
    keywords = call.arguments.keywords
    if call.arguments.positional or keywords.has_keywords or keywords.others.atoms:
        return None
    address = call.machine.allocate(call.place.node, Cell("instance", fields=keywords.fields))
    return of(Object(call.name, call.place, address))


def _makes(call: Call) -> Value:
    """An object of a class whose methods are in the table."""
    _reads(call)
    return of(Object(standard.MAKERS.get(call.name, call.name), call.place))


# Functions and decorators.


def _gives_back(position: int) -> Model:
    return lambda call: next(iter(call.values[position:]), None)


def _decorator(effect: Effect) -> Model:
    def model(call: Call) -> Value | None:
        if not call.values or not delegates.can_be_decorated(call.values[-1]):
            return None
        return delegates.wrapped(call.values[-1], effect, call.name, call.place)

    return model


def _factory(decorator: str) -> Model:
    """`decorator` names the model of what it returns. Given a function, it is that itself."""

    def model(call: Call) -> Value | None:
        is_bare = (
            call.name == "functools.lru_cache"
            and call.values
            and delegates.can_be_decorated(call.values[0])
        )
        return MODELS[decorator](call) if is_bare else of(Foreign(decorator))

    return model


def _wraps(call: Call) -> Value:
    wrapped = call.named("wrapped", 0) or unknown(call.place)
    arguments = Arguments((), Cell(fields={"wrapped": wrapped}))
    return of(
        Partial(of(Foreign("functools.update_wrapper")), arguments, call.place, is_method=True)
    )


def _update_wrapper(call: Call) -> Value | None:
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


def _partial(call: Call) -> Value | None:
    if not call.values:
        return None
    return of(Partial(call.values[0], call.arguments.after(1), call.place))


def _bind_method(call: Call) -> Value | None:
    if len(call.values) < 2:
        return None
    function, instance = call.values[:2]
    if call.name == "types.FunctionType.__get__" and instance == NONE:
        return function
    return variables.bound(function, instance, call.place)


def _context_decorator(call: Call) -> Value | None:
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


def _signature(call: Call) -> Value:
    if call.values and all(isinstance(atom, Function) for atom in call.values[0].atoms):
        return of(Object("inspect.Signature", call.place)).depending_on(source(Origin.FUNCTION))
    return _reads(call)


def _bind(call: Call) -> Value:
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


# Running a function elsewhere, or later.


def _runs(position: int, gives: str | None) -> Model:
    """It calls one of its arguments with those after it, and gives the result inside a `gives`."""

    def model(call: Call) -> Value | None:
        if len(call.values) <= position:
            return None
        arguments = call.arguments.after(position + 1)
        result = call.machine.call_now(call.values[position], arguments, call.place)
        return _inside(call, gives, result) if gives else result

    return model


def _inside(call: Call, holder: str, value: Value) -> Value:
    escape(call.machine, value.with_atoms(value.each(Reference)), call.place)
    found = types.absorbed(Typing(call.machine, call.place).of(value))
    return of_type(
        types.coroutine(found) if holder == "Coroutine" else types.generic(holder, found)
    )


def _awaits(position: int, gives: str | None, needs_coroutine: bool = False) -> Model:
    def model(call: Call) -> Value | None:
        if len(call.values) <= position:
            return None
        awaited = call.values[position]
        call.machine.log.needs_coroutine |= needs_coroutine and Outcome(CALLED) in awaited.atoms
        result = call.machine.resume(awaited, AWAITED, call.place)
        return _inside(call, gives, result) if gives else result

    return model


def _future_result(call: Call) -> Value:
    [future] = call.values[0].each(Typed)
    return of_type(types.arguments_of(future.term, "concurrent.futures.Future")[0])


def _keeps(call: Call) -> Value | None:
    """A thread or a process, which runs its target once it is started."""
    keywords = call.arguments.keywords
    if call.arguments.positional or keywords.has_keywords or "target" not in keywords.fields:
        return None
    address = call.machine.allocate(call.place.node, Cell("instance", fields=keywords.fields))
    return of(Object("threading.Thread", call.place, address))


def _start(call: Call) -> Value | None:
    machine, thread = call.machine, call.values[0].only(Object)
    if not (thread and thread.address and thread.place):
        return None
    fields, place = machine.cell(thread.address).fields, thread.place
    items = sequences.items_of(machine, fields["args"], place) if "args" in fields else ()
    keywords = (
        mappings.as_mapping(machine, fields["kwargs"], place) if "kwargs" in fields else Cell()
    )
    machine.perhaps(
        lambda: machine.call_now(fields["target"], Arguments(items, keywords), place), place
    )
    return NONE


def _exit_stack(call: Call) -> Value:
    return of(
        Object(
            standard.EXIT_STACK, call.place, call.machine.allocate(call.place.node, Cell("list"))
        )
    )


def _enter_context(call: Call) -> Value | None:
    """Also `push`, whose argument may be a function that ends the error."""
    machine, stack = call.machine, call.values[0].only(Object)
    if not (stack and stack.address and len(call.values) == 2):
        return None
    manager = machine.force(call.values[1])
    if ".push" in call.name:
        escape(machine, manager, call.place)
        manager = (
            manager.with_atoms(manager.each(Object)) if manager.only(Object) else option(call.place)
        )
    sequences.change(
        machine, stack.address, (*machine.cell(stack.address).items, manager), call.place
    )
    if call.name.endswith(".enter_context"):
        return managers.enter(machine, manager, False, call.place)
    return without_rule(machine, call.place, manager)


def _callback(call: Call) -> Value | None:
    machine = call.machine
    machine.perhaps(lambda: _runs(1, None)(call), call.place)
    return unknown(call.place)


def _never_returns(call: Call) -> Value:
    machine = call.machine
    if call.name in standard.QUITS:
        machine.log.quitting |= machine.state.skips or frozenset()
    machine.fail()


def _all(model: Model, holder: str, names: str) -> dict[str, Model]:
    return {f"{holder}.{name}": model for name in names.split()}


_LEVELS = "debug info warning warn error exception critical fatal log"
_IDENTITY = "typing.final"
MODELS: dict[str, Model] = {
    **_all(_shows, "builtins", "print str repr ascii format id str.format"),
    **_all(_shows, "logging", _LEVELS),
    **_all(_shows, standard.LOGGER, _LEVELS),
    **_all(_shows, "pprint", "pprint pformat"),
    **_all(_reads, "builtins", "hash int float bytes all any min max sum map filter"),
    **_all(_reads, "builtins.str", "join upper lower strip lstrip rstrip title replace"),
    **_all(_reads, "json", "dumps dump"),
    **_all(_reads, "pickle", "dumps dump"),
    **_all(_reads, "itertools", "chain islice count cycle"),
    **_all(_reads, "inspect", "getcallargs getfullargspec isawaitable iscoroutine isgenerator"),
    **_all(_reads, "inspect.Signature", "bind_partial"),
    **_all(_reads, "functools", "_make_key"),
    **_all(_reads, "warnings", "warn"),
    "builtins.len": _len,
    "builtins.bool": _bool,
    "builtins.isinstance": _isinstance,
    "builtins.callable": _asks(conditions.being_callable, None),
    **_all(
        _asks(conditions.being_a_function, Fact.PLAIN_FUNCTION), "inspect", "isfunction isroutine"
    ),
    "inspect.isclass": _asks(_perhaps_if_callable, Fact.OF_A_CLASS),
    "inspect.iscoroutinefunction": _asks(_perhaps_if_callable, Fact.COROUTINE_FUNCTION),
    "inspect.isgeneratorfunction": _asks(_perhaps_if_callable, Fact.GENERATOR_FUNCTION),
    "inspect.isasyncgenfunction": _asks(_perhaps_if_callable, Fact.ASYNC_GENERATOR_FUNCTION),
    "builtins.getattr": _getattr,
    "builtins.hasattr": _hasattr,
    **_all(_setattr, "builtins", "setattr object.__setattr__"),
    "builtins.vars": _vars,
    "builtins.type": _type,
    "builtins.super": _super,
    "builtins.object.__new__": _new_object,
    "builtins.object.__init__": _nothing,
    "builtins.property.__init__": _property,
    "builtins.dict": _dict,
    "collections.OrderedDict": _dict,
    **_all(_dict, "weakref", "WeakKeyDictionary WeakValueDictionary"),
    "builtins.list": _sequence("list"),
    "builtins.tuple": _sequence("tuple"),
    "builtins.set": _sequence("set"),
    "builtins.frozenset": _sequence("frozenset", keeps_order=False),
    "builtins.sorted": _sequence("list", keeps_order=False),
    "builtins.iter": _sequence("iterator"),
    "builtins.reversed": _sequence("iterator", keeps_order=False),
    "collections.deque": _sequence("list", keeps_order=False),
    **_all(_queue, "queue", "Queue SimpleQueue"),
    "builtins.range": _range,
    **_all(_in_pairs, "builtins", "zip enumerate"),
    "builtins.next": _next,
    **_all(_copy, "copy", "copy deepcopy"),
    "types.SimpleNamespace": _namespace,
    **dict.fromkeys((*standard.MAKES_OBJECT, *standard.SWALLOWS_ERRORS, "builtins.object"), _makes),
    "typing.cast": _gives_back(1),
    **dict.fromkeys(standard.IDENTITIES, _decorator(IDENTITY)),
    **dict.fromkeys(standard.IDENTITY_FACTORIES, _factory(_IDENTITY)),
    **{name: _decorator(effect) for name, effect in effects.MANAGERS.items()},
    "functools.cache": _decorator(effects.CACHED),
    "functools.lru_cache": _factory("functools.cache"),
    "functools.wraps": _wraps,
    "functools.update_wrapper": _update_wrapper,
    "functools.partial": _partial,
    **_all(_bind_method, "types", "MethodType FunctionType.__get__"),
    "contextlib.ContextDecorator.__call__": _context_decorator,
    "inspect.signature": _signature,
    "inspect.Signature.bind": _bind,
    "inspect.BoundArguments.apply_defaults": _nothing,
    "contextvars.Context.run": _runs(1, None),
    "cProfile.Profile.runcall": _runs(1, None),
    "operator.call": _runs(0, None),
    "asyncio.to_thread": _runs(0, "Coroutine"),
    f"{standard.EXECUTOR}.submit": _runs(1, "concurrent.futures.Future"),
    f"{standard.LOOP}.run_in_executor": _runs(2, "asyncio.Future"),
    "concurrent.futures.Future.result": _future_result,
    "asyncio.run": _awaits(0, None, needs_coroutine=True),
    f"{standard.LOOP}.run_until_complete": _awaits(1, None),
    "asyncio.wait_for": _awaits(0, "Coroutine"),
    "asyncio.ensure_future": _awaits(0, types.SCHEDULED),
    "asyncio.shield": _awaits(0, "asyncio.Future"),
    "asyncio.create_task": _awaits(0, "asyncio.Task", needs_coroutine=True),
    f"{standard.LOOP}.create_task": _awaits(1, "asyncio.Task", needs_coroutine=True),
    **dict.fromkeys(("threading.Thread", "multiprocessing.Process"), _keeps),
    "threading.Thread.start": _start,
    "threading.Thread.join": _nothing,
    "threading.Thread.is_alive": _shows,
    **_all(_exit_stack, "contextlib", "ExitStack AsyncExitStack"),
    **_all(
        _enter_context,
        standard.EXIT_STACK,
        "enter_context enter_async_context push push_async_exit",
    ),
    f"{standard.EXIT_STACK}.callback": _callback,
    **dict.fromkeys(standard.NEVER_RETURNS, _never_returns),
}
