"""Each model of the standard library, held to what Python really does.

An example is the body of a wrapper. It is run around a function that notes what it gets, and the
interpreter must come to the same verdict on the arguments, and to a type that covers the result.
"""

import asyncio
import concurrent.futures
import contextlib
import faulthandler
import inspect
import io
import os
import sys
import textwrap
import warnings

import pytest

from paramspec_lint.analysis.interpreter.models import table
from paramspec_lint.model import types

CALL = "fn(*args, **kwargs)"
GO_ON = f"return {CALL}"
ARGS, KWARGS = (1, 2), {"size": 3}
HEADER = """
import abc, argparse, asyncio, atexit, collections, concurrent.futures, concurrent.futures.thread
import contextlib, contextvars, copy, cProfile, functools, inspect, io, itertools, json, logging
import multiprocessing, operator, optparse, os, pickle, pprint, profile, queue, sys, threading
import reprlib, types, typing, typing_extensions, unittest, warnings, weakref, _thread
LOGGER = logging.getLogger("example")
class Quiet(contextlib.ContextDecorator):
    def __enter__(self): return self
    def __exit__(self, *error): return False
class Box:
    def __new__(cls, value): return super().__new__(cls)
    def __init__(self, value):
        super().__init__()
        object.__setattr__(self, "value", value)
class Courier:
    def carry(self, route, function, given, named): return function(*given, **named)
    deliver = functools.partialmethod(carry, "road")
class Getter(property):
    def __init__(self, function): super().__init__(function)
"""


def looking(*calls):
    """Each call is given the keywords or the arguments, which must still go on as they came."""
    return [f"seen = {call}\n{GO_ON}" for call in calls]


def giving(*calls):
    return [f"{CALL}\nreturn {call}" for call in calls]


LEVELS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "fatal")
EXAMPLES = [
    *giving(*(f"{name}(kwargs)" for name in ("print", "str", "repr", "ascii", "format", "id"))),
    *giving("len(kwargs)", "bool(kwargs)", "hash(args)", "int('1')", "float('1')", "bytes(args)"),
    *giving("all(args)", "any(args)", "callable(fn)", "isinstance(kwargs, dict)"),
    *giving("hasattr(kwargs, 'pop')", "json.dumps(kwargs)", "pprint.pformat(kwargs)"),
    *giving("'{}'.format(kwargs)", "' '.join(kwargs)", "'a'.replace('a', 'b')"),
    *giving(
        *(f"'a'.{name}()" for name in ("upper", "lower", "strip", "lstrip", "rstrip", "title"))
    ),
    *giving(
        *(f"inspect.is{what}(fn)" for what in ("awaitable", "coroutine", "generator", "class"))
    ),
    *giving("inspect.isfunction(fn)", "inspect.isroutine(fn)", "inspect.iscoroutinefunction(fn)"),
    *giving("inspect.isgeneratorfunction(fn)", "inspect.isasyncgenfunction(fn)"),
    *giving("list(args)", "tuple(args)", "set(args)", "frozenset(args)", "dict(kwargs)"),
    *looking(
        *(f"{log}.{level}('%s', kwargs)" for log in ("logging", "LOGGER") for level in LEVELS)
    ),
    *looking("logging.log(10, '%s', kwargs)", "LOGGER.log(10, '%s', kwargs)", "print(kwargs)"),
    *giving("reprlib.repr(kwargs)"),
    *looking("reprlib.repr(kwargs)"),
    *looking("pprint.pprint(kwargs)", "warnings.warn(str(kwargs))", "type(kwargs)"),
    *looking("min(kwargs)", "max(kwargs)", "sum(args)", "map(str, kwargs)", "filter(None, kwargs)"),
    *looking("json.dump(kwargs, io.StringIO())", "pickle.dump(kwargs, io.BytesIO())"),
    *looking("pickle.dumps(kwargs)", "functools._make_key(args, kwargs, False)"),
    *looking("itertools.chain(kwargs)", "itertools.islice(kwargs, 1)", "itertools.cycle(kwargs)"),
    *looking("itertools.count(len(kwargs))", "zip(args, kwargs)", "enumerate(kwargs)"),
    *looking("inspect.getcallargs(fn, *args, **kwargs)", "inspect.getfullargspec(fn)"),
    *looking("inspect.signature(fn).bind_partial(*args, **kwargs)", "range(len(args))"),
    *looking("weakref.WeakKeyDictionary()", "weakref.WeakValueDictionary()", "object()"),
    *looking(
        "LOGGER.getChild('a').info(kwargs)",
        "logging.Logger('a')",
        "logging.LoggerAdapter(LOGGER, {})",
    ),
    *looking("asyncio.new_event_loop().close()", "asyncio.AbstractEventLoop()"),
    *looking("concurrent.futures.Executor()", "concurrent.futures.ProcessPoolExecutor(1)"),
    *looking("concurrent.futures.thread.ThreadPoolExecutor(1)", "profile.Profile()"),
    *looking("unittest.IsolatedAsyncioTestCase()", "multiprocessing.Process(target=print)"),
    "return fn(*iter(args), **dict(sorted(kwargs.items())))",
    "return fn(*args, **types.MappingProxyType(kwargs))",
    "return fn(*reversed(args), **kwargs)",
    "return fn(*copy.copy(args), **copy.deepcopy(kwargs))",
    "return fn(*args, **collections.OrderedDict(kwargs))",
    f"typing.cast(dict, kwargs)['size'] = 0\n{GO_ON}",
    f"getattr(kwargs, 'pop')('size')\n{GO_ON}",
    f"held = types.SimpleNamespace()\nsetattr(held, 'all', kwargs)\nheld.all.clear()\n{GO_ON}",
    f"vars(types.SimpleNamespace(all=kwargs))['all'].clear()\n{GO_ON}",
    f"return Box({CALL}).value",
    "return Getter(fn).fget(*args, **kwargs)",
    f"return next(iter([{CALL}]))",
    f"results = collections.deque()\nresults.append({CALL})\nreturn results.pop()",
    *(f"made = queue.{q}()\nmade.put({CALL})\nreturn made.get()" for q in ("Queue", "SimpleQueue")),
    "return functools.partial(fn, *args)(**kwargs)",
    "return operator.methodcaller('__call__', *args, **kwargs)(fn)",
    "return Courier().deliver(fn, args, kwargs)",
    "return next(itertools.starmap(functools.partial(fn, **kwargs), [args]))",
    f"return list(map(lambda _: {CALL}, [0]))[0]",
    f"later = map(lambda _: {CALL}, [0])\nkwargs.clear()\nreturn next(later)",
    "return fn(*args, **dict(zip(kwargs, kwargs.values())))",
    f"collections.UserDict(kwargs).clear()\n{GO_ON}",
    f"collections.ChainMap({{}}, kwargs)['size'] = 0\n{GO_ON}",
    f"collections.ChainMap(kwargs, {{}})['size'] = 0\n{GO_ON}",
    f"collections.ChainMap({{}}, kwargs).maps[1].clear()\n{GO_ON}",
    f"return collections.namedtuple('Pair', 'a, b')(0, b={CALL}).b",
    f"return collections.namedtuple('Pair', ['a', 'b'])(b=0, a={CALL})[0]",
    "return functools.partial(fn, size=0)(*args)",
    "return types.MethodType(fn, 0)(*args, **kwargs)",
    "return fn.__get__(0)(*args, **kwargs)",
    "return functools.update_wrapper(lambda *a, **k: fn(*a, **k), fn)(*args, **kwargs)",
    *(
        f"return {decorator}(fn)(*args, **kwargs)"
        for decorator in (
            *("typing.final", "typing_extensions.override", "typing.no_type_check", "Quiet()"),
            *("abc.abstractmethod", "unittest.expectedFailure", "functools.wraps(print)"),
            *("functools.cache", "functools.lru_cache", "functools.lru_cache(2)"),
            *("unittest.skipIf(False, '')", "unittest.skipUnless(True, '')"),
            "typing_extensions.deprecated('')",
        )
    ),
    f"atexit.unregister(atexit.register(fn))\n{GO_ON}",
    f"unittest.skip('')(lambda: None)\n{GO_ON}",
    f"@contextlib.contextmanager\ndef held():\n    yield {CALL}\nwith held() as it:\n    return it",
    "bound = inspect.signature(fn).bind(*args, **kwargs)\nbound.apply_defaults()\n"
    "return fn(*bound.args, **bound.kwargs)",
    "return contextvars.copy_context().run(fn, *args, **kwargs)",
    "return contextvars.Context().run(fn, *args, **kwargs)",
    "return cProfile.Profile().runcall(fn, *args, **kwargs)",
    "return concurrent.futures.ThreadPoolExecutor(1).submit(fn, *args, **kwargs)",
    "return concurrent.futures.ThreadPoolExecutor(1).submit(fn, *args, **kwargs).result()",
    "thread = threading.Thread(target=fn, args=args, kwargs=kwargs)\nthread.start()\n"
    "thread.join()\nreturn thread.is_alive()",
    "return asyncio.run(asyncio.to_thread(fn, *args, **kwargs))",
    "return asyncio.new_event_loop().run_until_complete(asyncio.to_thread(fn, *args, **kwargs))",
    *(
        f"with {manager}:\n    {CALL}\n    raise KeyError"
        for manager in (
            "contextlib.suppress(KeyError)",
            "unittest.TestCase().assertRaises(KeyError)",
            "unittest.TestCase().assertRaisesRegex(KeyError, '')",
        )
    ),
    f"with unittest.TestCase().subTest():\n    {CALL}",
    *(
        "with contextlib.ExitStack() as stack:\n"
        f"    stack.{method}(contextlib.suppress(KeyError))\n    {CALL}\n    raise KeyError"
        for method in ("enter_context", "push")
    ),
    f"with contextlib.ExitStack() as stack:\n    stack.callback(print, kwargs)\n    {GO_ON}",
]
LATER = "asyncio.to_thread(fn, *args, **kwargs)"
IN_A_LOOP = [
    f"return {LATER}",
    *(f"return asyncio.{name}({LATER})" for name in ("shield", "create_task")),
    f"return asyncio.wait_for({LATER}, 9)",
    f"return asyncio.wait_for(asyncio.ensure_future({LATER}), 9)",
    f"return asyncio.get_running_loop().create_task({LATER})",
    f"return asyncio.get_event_loop().run_in_executor(None, lambda: {CALL})",
    "@contextlib.asynccontextmanager\nasync def held():\n    yield\n"
    "async def run():\n    async with contextlib.AsyncExitStack() as stack:\n"
    "        await stack.enter_async_context(held())\n"
    "        stack.push_async_exit(lambda *error: asyncio.sleep(0))\n"
    f"        {GO_ON}\nreturn run()",
]
NEWER = {
    "operator.call": ((3, 11), "return operator.call(fn, *args, **kwargs)"),
    "warnings.deprecated": ((3, 13), "return warnings.deprecated('')(fn)(*args, **kwargs)"),
}
EXAMPLES += [example for version, example in NEWER.values() if sys.version_info >= version]
PROGRAM = "'/bin/sh', 'sh', '-c', ':'"
ENDINGS = [
    *("os._exit(0)", "os.abort()", "sys.exit()", "exit()", "quit()", "_thread.exit()"),
    *(f"os.{name}('/bin/sh', ['sh', '-c', ':'])" for name in ("execv", "execvp")),
    *(f"os.{name}('/bin/sh', ['sh', '-c', ':'], {{}})" for name in ("execve", "execvpe")),
    *(f"os.{name}({PROGRAM})" for name in ("execl", "execlp")),
    *(f"os.{name}({PROGRAM}, {{}})" for name in ("execle", "execlpe")),
    *(
        f"{p}().{m}"
        for p in ("argparse.ArgumentParser", "optparse.OptionParser")
        for m in ("error('')", "exit()")
    ),
    *("unittest.TestCase().fail()", "unittest.TestCase().skipTest('')"),
    "typing_extensions.assert_never(0)",
]
CLASSES = {
    "Coroutine": inspect.iscoroutine,
    "asyncio.Future": asyncio.isfuture,
    "asyncio.Task": lambda value: isinstance(value, asyncio.Task),
    "concurrent.futures.Future": lambda value: isinstance(value, concurrent.futures.Future),
}


class Result:
    """What the function returns."""


def module_with(body):
    wrapper = f"def wrapper(*args, **kwargs):\n{textwrap.indent(body, '    ')}\nreturn wrapper"
    return f"{HEADER}def deco(fn):\n{textwrap.indent(wrapper, '    ')}\n"


def wrapped(body, received):
    def function(*args, **kwargs):
        received.append((args, kwargs))
        return Result()

    names = {}
    exec(module_with(body), names)
    return names["deco"](function)


async def covers(term, value):
    """Whether a value is of a type, in which `R` is the function's result."""
    if term == types.R:
        return isinstance(value, Result)
    if term in (types.ANY, types.NONE):
        return term == types.ANY or value is None
    if term.name == "|":
        return any([await covers(member, value) for member in term.args])
    if term.name not in CLASSES:
        return type(value).__name__ == term.name
    if not CLASSES[term.name](value):
        return False
    return await covers(
        term.args[-1], await value if inspect.isawaitable(value) else value.result()
    )


def finish(coroutine):
    """Run it without a loop, as some examples start their own."""
    with pytest.raises(StopIteration) as end:
        coroutine.send(None)
    return end.value.value


@pytest.mark.parametrize("body", [*EXAMPLES, *IN_A_LOOP])
def test_the_model_agrees_with_python(effect_of, body):
    effect, received = effect_of(module_with(body)), []

    async def in_a_loop():
        return await covers(effect.result.gives, wrapped(body, received)(*ARGS, **KWARGS))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if body in IN_A_LOOP:
            assert asyncio.run(in_a_loop())
        else:
            assert finish(covers(effect.result.gives, wrapped(body, received)(*ARGS, **KWARGS)))
    assert effect.parameters.unchanged == (received == [(ARGS, KWARGS)])
    assert effect.result.gives != types.ANY or not effect.parameters.unchanged


def ending_with(call):
    return f"try:\n    {GO_ON}\nexcept KeyError:\n    {call}"


@pytest.mark.parametrize("call", ENDINGS)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_what_never_returns_does_not(effect_of, tmp_path, call):
    assert effect_of(module_with(ending_with(call))).transparent
    came_back = 77
    if not (child := os.fork()):
        with contextlib.suppress(BaseException), contextlib.redirect_stderr(io.StringIO()):
            os.chdir(tmp_path)
            faulthandler.disable()
            wrapped(call, [])()
            os._exit(came_back)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != came_back


def test_each_model_has_an_example(effect_of, monkeypatch):
    used = set()

    def noting(name, model):
        return lambda call: used.add(name) or model(call)

    for name, model in table.MODELS.items():
        monkeypatch.setitem(table.MODELS, name, noting(name, model))
    newer = (example for _, example in NEWER.values())
    for body in (*EXAMPLES, *IN_A_LOOP, *newer, *map(ending_with, ENDINGS)):
        effect_of(module_with(body))
    assert sorted(table.MODELS.keys() - used) == []
