"""Run a decorator, to learn which calls work, what they give, and whether it is transparent.

A call works if the function accepted what it was last given, or if the wrapper answered it because
of its arguments. A path that skips the function for a valid call too, as under a switch or in a
permission check, shows nothing about the parameters, though its value counts. Nor does a swallowed
`TypeError`, or a hit in a cache, so each call starts from a fresh module.
"""

import ast
import asyncio
import contextlib
import functools
import inspect
import io
import itertools
import keyword
import signal
import warnings
from dataclasses import dataclass, field, replace

from generated import values
from generated.judging import Trial

VALID = (
    "'tea', 1",
    "'tea', 0",
    "'', -1, 2",
    "'tea', size=1",
    "'tea', 1, scale=2",
    "name='tea', size=1",
)
WRONG = ("'tea', '1'", "'tea', 1, unheard_of=1")
INVALID = (
    *WRONG,
    *("", "'tea'", "1", "size=1", "1, 1", "1, 'tea'", "None, 1", "['tea'], 1", "('tea', 1)"),
    *("'tea', None", "'tea', size=None", "'tea', size='1'", "'tea', [1]", "'tea', 1, None"),
    *("'tea', 1, scale=None", "'tea', 1, unheard_of=None", "'tea', 1, 2, 3", "0, 'tea', 1"),
)
# Each word of the decorator's own is tried in these places.
INVALID_WITH_KEYWORD = ("'tea', 1, {}=1", "'tea', {}=1", "{}='tea', size=1", "{}=1")
TYPES = {"name": str, "size": int, "scale": int}
FAILURES = (1, 1000)
MOST_CALLS = 50
MOST_SECONDS = 5
LAYERS = {"coroutine": ("coroutine",), "generator": ("generator",)}
WHOLE_RESULT = {"coroutine": "awaited({})", "generator": "item_of({})"}


class Failure(ValueError, OSError):
    """What the function raises when it is told to fail."""


class Runaway(BaseException):
    """Ends a loop that would call the function for ever."""


class Endless(BaseException):
    """Ends a loop that never gets as far as the function."""


@dataclass
class Outcome:
    received: list = field(default_factory=list)
    """What the function got in each call, or None if it did not accept that."""
    contents: list | None = None
    """What came back, or None if the call raised."""
    is_own: bool = False
    """Whether that is one result of the function's, in the way that the function gives it."""

    @property
    def is_accepted(self):
        return self.contents is not None and bool(self.received) and self.received[-1] is not None

    @property
    def is_skipped(self):
        return self.contents is not None and not self.received


class Run:
    """One fresh copy of the module, with a spy between the decorator and each function."""

    def __init__(self, code, subject, switches, failures=0):
        self.subject, self.failures = subject, failures
        self.outcome, self.results = Outcome(), {"order": [], "find": []}
        self.module = {"__name__": values.MODULE, "SPY": self.spy, **switches}
        exec(code, self.module)

    def spy(self, function):
        def plain(*args, **kwargs):
            self.receive(function, args, kwargs)
            return self.noted(function, function(*args, **kwargs))

        async def coroutine(*args, **kwargs):
            self.receive(function, args, kwargs)
            return self.noted(function, await function(*args, **kwargs))

        def generator(*args, **kwargs):
            self.receive(function, args, kwargs)
            yield self.noted(function, next(function(*args, **kwargs)))

        spy = {"coroutine": coroutine, "generator": generator}.get(self.subject, plain)
        return functools.wraps(function)(spy)

    def receive(self, function, args, kwargs):
        if len(self.outcome.received) > MOST_CALLS:
            raise Runaway
        self.outcome.received.append(None)
        if self.subject == "method":
            if not args or type(args[0]).__name__ != "Shop":
                raise TypeError("no self")
            args = args[1:]
        given = by_name(*args, **kwargs)
        if not all(isinstance(value, TYPES[name]) for name, value in given.items()):
            raise TypeError("an argument has the wrong type")
        self.outcome.received[-1] = given
        if self.failures:
            self.failures -= 1
            raise Failure

    def noted(self, function, result):
        self.results[function.__name__].append(result)
        return result

    async def call(self, name, arguments):
        self.outcome = outcome = Outcome()
        args, kwargs = eval(compiled(arguments))
        try:
            if self.subject == "method":
                function = getattr(self.module["Shop"](), name)
            else:
                function = self.module[name]
            if self.subject == "coroutine":
                value = function(*args, **kwargs)
            else:
                with no_running_loop():
                    value = function(*args, **kwargs)
            outcome.contents = await values.opened(value)
        except (Exception, SystemExit, Runaway):
            return outcome
        match outcome.contents:
            case [(layers, value)] if layers == LAYERS.get(self.subject, ()):
                outcome.is_own = any(value is result for result in self.results[name])
        return outcome


@contextlib.contextmanager
def no_running_loop():
    """Lets a wrapper use `asyncio.run`, as it could under a caller that is not async."""
    loop = asyncio.get_running_loop()
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)


def by_name(name, size, scale=inspect.Parameter.empty):
    if scale is inspect.Parameter.empty:
        return {"name": name, "size": size}
    return {"name": name, "size": size, "scale": scale}


@functools.cache
def compiled(arguments):
    return compile(f"(lambda *args, **kwargs: (args, kwargs))({arguments})", "<call>", "eval")


def words_of(decorator):
    """Returns its short strings, and those of its words that a caller might pass as keywords."""
    strings, names = set(), set()
    for node in ast.walk(ast.parse(f"{decorator.definitions}\n{decorator.applied}")):
        match node:
            case ast.Constant(str(text)) if text and " " not in text:
                strings.add(text)
            case ast.arguments(vararg=ast.arg()) | ast.arguments(kwarg=ast.arg()):
                names |= {parameter.arg for parameter in node.args + node.kwonlyargs}
            case ast.FunctionDef("wrapper"):
                names |= {parameter.arg for parameter in node.args.args}
    names |= {text for text in strings if text.isidentifier() and not keyword.iskeyword(text)}
    return sorted(strings), sorted(names - {*TYPES, "self"})


class Observations:
    """The outcome of each call, under each setting of the switches."""

    def __init__(self, decorator):
        strings, names = words_of(decorator)
        self.decorator = decorator
        self.valid = [*VALID, *(f"{text!r}, 1" for text in strings)]
        self.invalid = [*INVALID, *map(repr, strings)]
        self.invalid += [form.format(name) for name in names for form in INVALID_WITH_KEYWORD]
        self.code = compile(decorator.spied_source(), "<generated>", "exec")
        self.first_calls = []
        """For each setting, the outcome of `order` by its arguments."""
        self.all_calls = []

    async def make(self):
        # A wrapper may drop a task that fails, which asyncio would log.
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: None)
        switches = self.decorator.switches
        for setting in itertools.product((False, True), repeat=len(switches)):
            await self.make_under(dict(zip(switches, setting, strict=True)))

    async def make_under(self, switches):
        def fresh(failures=0):
            return Run(self.code, self.decorator.subject, switches, failures)

        first = {}
        for arguments in dict.fromkeys(self.valid + self.invalid):
            first[arguments] = await self.call(fresh(), "order", arguments)
        self.first_calls.append(first)
        accepted = [arguments for arguments, outcome in first.items() if outcome.is_accepted]
        for arguments in accepted[:2]:
            await self.call(fresh(), "find", arguments)
            for run in map(fresh, (0, *FAILURES)):
                for name in ("order", "order", "find", "order"):
                    await self.call(run, name, arguments)
                run.module.get("outside", lambda: None)()
                await self.call(run, "order", arguments)

    async def call(self, run, name, arguments):
        outcome = await run.call(name, arguments)
        self.all_calls.append((name, arguments, outcome))
        return outcome

    def working(self):
        """Returns the arguments that work."""
        accepted = [a for first in self.first_calls for a in first if first[a].is_accepted]
        answered = []
        for first in self.first_calls:
            if not any(first[arguments].is_skipped for arguments in (*self.valid, *accepted)):
                # A cache raises `TypeError` for a list before the spy can see it.
                answered += [a for a in first if first[a].is_skipped and "[" not in a]
        return list(dict.fromkeys(accepted + answered))

    def passes_arguments_intact(self):
        for _, arguments, outcome in self.all_calls:
            if arguments in self.valid:
                args, kwargs = eval(compiled(arguments))
                if any(given != by_name(*args, **kwargs) for given in outcome.received):
                    return False
        return True

    def gives_only_own_results(self):
        return all(each.is_own or each.contents is None for _, _, each in self.all_calls)

    def results(self, working):
        """Returns, for each function and each kind of value that it gave, a call to check."""
        found = {}
        for name, arguments, outcome in self.all_calls:
            if arguments not in working:
                if arguments not in self.valid or not outcome.is_skipped:
                    continue
                arguments = working[0]
            if None not in outcome.received:
                for layers, value in outcome.contents or ():
                    found.setdefault((name, values.expression(value, layers)), arguments)
        return found


@contextlib.contextmanager
def limited_processor_time():
    def interrupt(*_):
        raise Endless

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def observe(decorator):
    """Returns None if the decorator does not load, never ends, or no call reaches through it."""
    output = io.StringIO()
    with (
        warnings.catch_warnings(),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        warnings.simplefilter("ignore")
        try:
            seen = Observations(decorator)
            with limited_processor_time():
                asyncio.run(seen.make())
        except (Exception, Endless):
            return None
    if not any(outcome.is_accepted for _, _, outcome in seen.all_calls):
        return None
    return seen


def is_transparent(seen):
    if not seen.gives_only_own_results():
        return False
    if seen.decorator.subject not in LAYERS:
        return True
    # A coroutine or generator fails only after a plain wrapper has returned, so its handlers and
    # its tests of the result show only on a plain function.
    plain = observe(replace(seen.decorator, subject="function"))
    return plain is None or plain.gives_only_own_results()


def trial_of(seen):
    decorator = seen.decorator

    def call(arguments, name="order"):
        if decorator.subject == "method":
            return f"{values.MODULE}.Shop().{name}({arguments})"
        return f"{values.MODULE}.{name}({arguments})"

    working = seen.working()
    accepted = [call(arguments) for arguments in working]
    for (name, value), arguments in seen.results(working).items():
        accepted.append(f"admits({call(arguments, name)})({value})")
    rejected, whole = [], None
    if {*VALID} <= {*working} <= {*seen.valid} and seen.passes_arguments_intact():
        rejected = [call(arguments) for arguments in WRONG]
        if is_transparent(seen):
            result = WHOLE_RESULT.get(decorator.subject, "{}").format(call(VALID[0]))
            whole = f"assert_type({result}, Decimal)"
    return Trial(decorator.source(), decorator.fragments, accepted, rejected, whole)
