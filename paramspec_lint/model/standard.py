"""Names of the standard library, in groups. `analysis/interpreter/models/` says what calls do.

A method is named from its class, and `typing` also stands for `typing_extensions`.
"""

from paramspec_lint.model.types import Standard, Type


def _in(holder: str, names: str) -> set[str]:
    return {f"{holder}.{name}" for name in names.split()}


LOGGER = "logging.Logger"
LOOP = "asyncio.AbstractEventLoop"
EXECUTOR = "concurrent.futures.Executor"
EXIT_STACK = "contextlib.ExitStack"

# The class of what a call gives, under the name by which its methods are listed here.
MAKERS = {
    **dict.fromkeys(_in("logging", "getLogger Logger LoggerAdapter Logger.getChild"), LOGGER),
    **dict.fromkeys(
        _in("asyncio", "get_event_loop get_running_loop new_event_loop AbstractEventLoop"), LOOP
    ),
    **dict.fromkeys(
        _in("concurrent.futures", "Executor ThreadPoolExecutor ProcessPoolExecutor")
        | {"concurrent.futures.thread.ThreadPoolExecutor"},
        EXECUTOR,
    ),
    **dict.fromkeys(_in("contextlib", "ExitStack AsyncExitStack"), EXIT_STACK),
    **dict.fromkeys(_in("contextvars", "copy_context Context"), "contextvars.Context"),
    **dict.fromkeys(("cProfile.Profile", "profile.Profile"), "cProfile.Profile"),
    **dict.fromkeys(_in("unittest", "TestCase IsolatedAsyncioTestCase"), "unittest.TestCase"),
    **dict.fromkeys(
        _in("builtins", "list set")
        | _in("typing", "List Set Deque")
        | _in("queue", "Queue SimpleQueue")
        | {"collections.deque", "asyncio.Queue", "weakref.WeakSet"},
        "builtins.list",
    ),
    **dict.fromkeys(
        _in("collections", "OrderedDict defaultdict Counter")
        | _in("weakref", "WeakKeyDictionary WeakValueDictionary")
        | {"builtins.dict", "typing.Dict"},
        "builtins.dict",
    ),
    **{name: name for name in ("builtins.str", "argparse.ArgumentParser", "optparse.OptionParser")},
}
MAKES_OBJECT = {
    n for n, cls in MAKERS.items() if cls != EXIT_STACK and not cls.startswith("builtins.")
}
# Bases that add nothing to a class, or only these members.
EMPTY_BASES = {"builtins.object", "typing.Generic", "typing.Protocol", "abc.ABC"}
BASE_MEMBERS = {"contextlib.ContextDecorator": ("__call__",)}
PLAIN_CLASS_DECORATORS = {"dataclasses.dataclass", "typing.final"}
ENTERED_AS_ITSELF = {EXECUTOR, EXIT_STACK}

NEVER_RETURNS = (
    _in("os", "_exit abort execv execve execvp execvpe execl execle execlp execlpe")
    | _in("builtins", "exit quit")
    | _in("argparse.ArgumentParser", "error exit")
    | _in("optparse.OptionParser", "error exit")
    | _in("unittest.TestCase", "fail skipTest")
    | {"sys.exit", "typing.assert_never", "_thread.exit"}
)
QUITS = {name for name in NEVER_RETURNS if name.endswith(("exit", "quit", "skipTest"))}
MAY_NOT_RETURN = _in("os", "kill killpg") | {"signal.raise_signal"}
SWALLOWS_ERRORS = {"contextlib.suppress"} | _in(
    "unittest.TestCase", "assertRaises assertRaisesRegex subTest"
)
# These are done with an iterator when they return.
USES_UP = _in("builtins", "list tuple set frozenset dict sorted any all sum min max next")
USES_UP |= _in("collections", "OrderedDict Counter deque")
ENDLESS = _in("itertools", "count cycle")

_LEVELS = "debug info warning warn error exception critical fatal log"
LOGS = _in("logging", _LEVELS) | _in(LOGGER, _LEVELS)
TAKES_ANY_OBJECT = LOGS | _in(
    "builtins", "print str repr bool type id isinstance format str.format"
)
TAKES_ANY_OBJECT |= _in("builtins", "hasattr getattr setattr callable dir hash ascii")
COLLECTS = _in("builtins.list", "append appendleft add insert put") | {"builtins.dict.setdefault"}

_TEXT_METHODS = "format join upper lower strip lstrip rstrip title replace"
CALL_RESULTS: dict[str, Type] = {
    **{f"builtins.{name}": Standard(name) for name in ("str", "bytes", "int", "float", "bool")},
    **dict.fromkeys(
        _in("builtins", "repr ascii format") | {"json.dumps", "pprint.pformat"}, Standard("str")
    ),
    **dict.fromkeys(_in("builtins.str", _TEXT_METHODS), Standard("str")),
    **dict.fromkeys(_in("builtins", "len hash id"), Standard("int")),
    **dict.fromkeys(_in("builtins", "isinstance hasattr all any"), Standard("bool")),
    **dict.fromkeys(_in("inspect", "isawaitable iscoroutine isgenerator"), Standard("bool")),
    "reprlib.repr": Standard("str"),
    "threading.Thread.is_alive": Standard("bool"),
}

# The last names of the calls that run a function which they are given.
RUNNER_NAMES = {"run", "runcall", "call", "submit", "to_thread", "run_in_executor"}
RUNNER_NAMES |= {"Thread", "Process"}
# These take a result of any type, and hand it or its items on.
RELAYS = _in("builtins", "list set frozenset tuple") | _in("copy", "copy deepcopy")
RELAYS |= _in("asyncio", "run wait_for ensure_future shield create_task") | _in(
    LOOP, "run_until_complete create_task"
)
NEEDS_A_FUNCTION = _in("inspect", "signature getfullargspec getcallargs") | {"functools.partial"}
COPIES_METADATA = {"functools.wraps", "functools.update_wrapper"}

IDENTITIES = _in("typing", "final override no_type_check")
IDENTITIES |= {"abc.abstractmethod", "atexit.register", "unittest.expectedFailure"}
IDENTITY_FACTORIES = {"functools.wraps", "warnings.deprecated", "typing.deprecated"}
IDENTITY_FACTORIES |= _in("unittest", "skip skipIf skipUnless")
CACHES = _in("functools", "lru_cache cache")
CONTEXT_MANAGERS = _in("contextlib", "contextmanager asynccontextmanager")
OVERLOAD = "typing.overload"
UNBINDING = _in("builtins", "staticmethod classmethod")
PROPERTIES = {"builtins.property", "functools.cached_property", "abc.abstractproperty"}
# Under these, callers still reach the function, and its attributes.
PASSES_THROUGH = UNBINDING | IDENTITIES | IDENTITY_FACTORIES | {OVERLOAD}
# Under these, a function still takes and returns what its body says.
FAITHFUL = UNBINDING | CACHES | IDENTITY_FACTORIES | _in("typing", "final override")
NOT_CALLABLE = PROPERTIES | _in("builtins", "str bytes int dict list tuple") | {"types.ModuleType"}

# What a checker grants to any `Callable`, and the part of that which `wraps` leaves.
WRAPPED_ATTRIBUTES = frozenset(
    {"__name__", "__qualname__", "__doc__", "__module__", "__dict__", "__annotations__"}
)
CODE_ATTRIBUTES = frozenset(
    {"__code__", "__defaults__", "__globals__", "__closure__", "__kwdefaults__"}
)
ONLY_ON_CALLABLES = CODE_ATTRIBUTES | {"__qualname__", "__annotations__"}
# What `update_wrapper` gives an object, and checkers do not know of.
COPIED_ATTRIBUTES = ("__name__", "__qualname__", "__wrapped__")
OBJECT_ATTRIBUTES = frozenset({"__doc__", "__module__", "__dict__", "__class__"})
FUNCTION_ATTRIBUTES = WRAPPED_ATTRIBUTES | CODE_ATTRIBUTES | {"__class__", "__call__"}
_WITH_METHODS = (
    NEVER_RETURNS,
    SWALLOWS_ERRORS,
    TAKES_ANY_OBJECT,
    COLLECTS,
    MAKERS,
    RELAYS,
    COPIES_METADATA,
)
METHODS = {name.rpartition(".")[2] for known in _WITH_METHODS for name in known}


def is_decorator(name: str) -> bool:
    name = name.replace("typing_extensions.", "typing.")
    return any(
        name in known for known in (IDENTITIES, IDENTITY_FACTORIES, CACHES, CONTEXT_MANAGERS)
    )
