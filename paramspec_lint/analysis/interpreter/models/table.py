"""What each function of the standard library does.

To add a function, name it in a group of `MODELS` that fits, or write a model in a file beside this
one and list it. tests/analysis/test_models.py then fails until it has an example of the call, and
holds the model to what Python really does with that.
"""

from dataclasses import replace

from paramspec_lint.analysis.interpreter import conditions
from paramspec_lint.analysis.interpreter.escapes import dependencies_of_call, unknown_call
from paramspec_lint.analysis.interpreter.machine import Machine
from paramspec_lint.analysis.interpreter.models import (
    attributes,
    containers,
    functions,
    inspecting,
    running,
)
from paramspec_lint.analysis.interpreter.models.call import Call, Model
from paramspec_lint.analysis.interpreter.values import (
    Arguments,
    Atom,
    Constant,
    Fact,
    Foreign,
    Object,
    Origin,
    Place,
    Typed,
    Unknown,
    Value,
    of,
    source,
)
from paramspec_lint.index.locating import is_standard
from paramspec_lint.model import effects, standard, types
from paramspec_lint.model.effects import IDENTITY
from paramspec_lint.model.types import Standard


def _all(model: Model, holder: str, names: str) -> dict[str, Model]:
    return {f"{holder}.{name}": model for name in names.split()}


_IDENTITY = "typing.final"
MODELS: dict[str, Model] = {
    **_all(inspecting.shows, "builtins", "print str repr ascii format id str.format"),
    **dict.fromkeys(standard.LOGS, inspecting.shows),
    **_all(inspecting.shows, "pprint", "pprint pformat"),
    "reprlib.repr": inspecting.shows,
    **_all(inspecting.reads, "builtins", "hash int float bytes all any filter"),
    **_all(inspecting.picks, "builtins", "min max sum"),
    **_all(inspecting.reads, "builtins.str", "join upper lower strip lstrip rstrip title replace"),
    **_all(inspecting.reads, "json", "dumps dump"),
    **_all(inspecting.reads, "pickle", "dumps dump"),
    **_all(inspecting.reads, "itertools", "chain islice count cycle"),
    **_all(
        inspecting.reads,
        "inspect",
        "getcallargs getfullargspec isawaitable iscoroutine isgenerator",
    ),
    **_all(inspecting.reads, "inspect.Signature", "bind_partial"),
    **_all(inspecting.reads, "functools", "_make_key"),
    **_all(inspecting.reads, "warnings", "warn"),
    "builtins.len": inspecting.length,
    "builtins.bool": inspecting.truth,
    "builtins.isinstance": inspecting.is_instance,
    "builtins.callable": inspecting.asks(conditions.being_callable, None),
    **_all(
        inspecting.asks(conditions.being_a_function, Fact.PLAIN_FUNCTION),
        "inspect",
        "isfunction isroutine",
    ),
    "inspect.isclass": inspecting.asks(inspecting.perhaps_if_callable, Fact.OF_A_CLASS),
    "inspect.iscoroutinefunction": inspecting.asks(
        inspecting.perhaps_if_callable, Fact.COROUTINE_FUNCTION
    ),
    "inspect.isgeneratorfunction": inspecting.asks(
        inspecting.perhaps_if_callable, Fact.GENERATOR_FUNCTION
    ),
    "inspect.isasyncgenfunction": inspecting.asks(
        inspecting.perhaps_if_callable, Fact.ASYNC_GENERATOR_FUNCTION
    ),
    "builtins.getattr": attributes.get,
    "builtins.hasattr": attributes.has,
    **_all(attributes.store, "builtins", "setattr object.__setattr__"),
    "builtins.vars": attributes.own_dict,
    "builtins.type": attributes.class_of,
    "builtins.super": attributes.next_class,
    "builtins.object.__new__": attributes.new_object,
    "builtins.object.__init__": attributes.nothing,
    "builtins.property.__init__": attributes.new_property,
    "builtins.dict": containers.new_dict,
    **_all(containers.new_dict, "collections", "OrderedDict UserDict"),
    "collections.ChainMap": containers.chain_map,
    **_all(containers.new_dict, "weakref", "WeakKeyDictionary WeakValueDictionary"),
    "builtins.list": containers.sequence("list"),
    "builtins.tuple": containers.sequence("tuple"),
    "builtins.set": containers.sequence("set"),
    "builtins.frozenset": containers.sequence("frozenset", keeps_order=False),
    "builtins.sorted": containers.sequence("list", keeps_order=False),
    "builtins.iter": containers.sequence("iterator"),
    "builtins.reversed": containers.sequence("iterator", keeps_order=False),
    "collections.deque": containers.sequence("list", keeps_order=False),
    **_all(containers.queue, "queue", "Queue SimpleQueue"),
    "builtins.range": containers.numbers,
    **_all(containers.in_pairs, "builtins", "zip enumerate"),
    "builtins.next": containers.next_item,
    **_all(containers.copy, "copy", "copy deepcopy"),
    "collections.namedtuple": containers.named_tuple_class,
    containers.NAMED_TUPLE: containers.named_tuple,
    "types.SimpleNamespace": containers.namespace,
    **dict.fromkeys(
        (*standard.MAKES_OBJECT, *standard.SWALLOWS_ERRORS, "builtins.object"), containers.makes
    ),
    "types.MappingProxyType": functions.gives_back(0),
    "typing.cast": functions.gives_back(1),
    **dict.fromkeys(standard.IDENTITIES, functions.decorator(IDENTITY)),
    **dict.fromkeys(standard.IDENTITY_FACTORIES, functions.factory(_IDENTITY)),
    **{name: functions.decorator(effect) for name, effect in effects.MANAGERS.items()},
    "functools.cache": functions.decorator(effects.CACHED),
    "functools.lru_cache": functions.factory("functools.cache"),
    "functools.wraps": functions.wraps,
    "functools.update_wrapper": functions.update_wrapper,
    "functools.partial": functions.partial,
    "functools.partialmethod": functions.partial_method,
    "functools.partialmethod.__get__": functions.bind_partial_method,
    "operator.methodcaller": functions.method_caller,
    functions.CALL_METHOD: functions.call_method,
    **_all(functions.bind_method, "types", "MethodType FunctionType.__get__"),
    "contextlib.ContextDecorator.__call__": functions.context_decorator,
    "inspect.signature": functions.signature,
    "inspect.Signature.bind": functions.bind,
    "inspect.BoundArguments.apply_defaults": attributes.nothing,
    "contextvars.Context.run": running.runs(1, None),
    "cProfile.Profile.runcall": running.runs(1, None),
    **dict.fromkeys(("builtins.map", "itertools.starmap"), running.maps),
    "operator.call": running.runs(0, None),
    "asyncio.to_thread": running.runs(0, "Coroutine"),
    f"{standard.EXECUTOR}.submit": running.runs(1, "concurrent.futures.Future"),
    f"{standard.LOOP}.run_in_executor": running.runs(2, "asyncio.Future"),
    "concurrent.futures.Future.result": running.future_result,
    "asyncio.run": running.awaits(0, None, needs_coroutine=True),
    f"{standard.LOOP}.run_until_complete": running.awaits(1, None),
    "asyncio.wait_for": running.awaits(0, "Coroutine"),
    "asyncio.ensure_future": running.awaits(0, types.SCHEDULED),
    "asyncio.shield": running.awaits(0, "asyncio.Future"),
    "asyncio.create_task": running.awaits(0, "asyncio.Task", needs_coroutine=True),
    f"{standard.LOOP}.create_task": running.awaits(1, "asyncio.Task", needs_coroutine=True),
    **dict.fromkeys(("threading.Thread", "multiprocessing.Process"), running.keeps),
    "threading.Thread.start": running.start,
    "threading.Thread.join": attributes.nothing,
    "threading.Thread.is_alive": inspecting.shows,
    **_all(running.exit_stack, "contextlib", "ExitStack AsyncExitStack"),
    **_all(
        running.enter_context,
        standard.EXIT_STACK,
        "enter_context enter_async_context push push_async_exit",
    ),
    f"{standard.EXIT_STACK}.callback": running.callback,
    **dict.fromkeys(standard.NEVER_RETURNS, running.never_returns),
}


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
