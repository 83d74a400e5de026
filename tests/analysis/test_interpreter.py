"""The interpreter's defaults, its paths and its heap, one rule at a time."""

import textwrap

import pytest

from paramspec_lint.analysis.experiments.interpreter import Interpreter
from paramspec_lint.model import forms
from paramspec_lint.model.passing import Action

FORWARD = "return fn(*args, **kwargs)"


def decorator(body, setup="", module=""):
    def indented(text, levels):
        return textwrap.indent(textwrap.dedent(text), "    " * levels)

    return "\n".join(
        [
            "import contextlib, unread",
            textwrap.dedent(module),
            "def deco(fn):",
            indented(setup, 1),
            "    def wrapper(*args, **kwargs):",
            indented(body, 2),
            "    return wrapper",
        ]
    )


KEEPS_PARAMETERS = {
    "an alias": "target = fn\nreturn target(*args, **kwargs)",
    "a copy": "return fn(*list(args), **{**kwargs})",
    "a copy by a loop": "d = {}\nfor k in kwargs:\n    d[k] = kwargs[k]\nreturn fn(*args, **d)",
    "an edit of an unused copy": f"dict(kwargs).pop('a', None)\n{FORWARD}",
    "an edit afterwards": "result = fn(*args, **kwargs)\nkwargs.clear()\nreturn result",
    "the first split off": "first, *rest = args\nreturn fn(first, *rest, **kwargs)",
    "two slices joined": "return fn(*args[:1], *args[1:], **kwargs)",
    "a keyword put back": f"kwargs['a'] = kwargs.pop('a')\n{FORWARD}",
    "all put back": f"saved = dict(kwargs)\nkwargs.clear()\nkwargs.update(saved)\n{FORWARD}",
    "a pattern's copy": f"match kwargs:\n    case {{**rest}}:\n        rest.clear()\n{FORWARD}",
    "the last of several": "*_, last = 1, 2, fn(*args, **kwargs)\nreturn last",
    "a generator that only reads": f"names = (str(k) for k in kwargs)\nprint(*names)\n{FORWARD}",
    "a generator used at once": "return next(fn(*args, **kwargs) for _ in [0])",
    "a closure": f"def run():\n    {FORWARD}\nreturn run()",
    "a test that skips nothing": f"if 'a' in kwargs:\n    print(1)\n{FORWARD}",
    "a test that refuses": f"if not args:\n    raise ValueError\n{FORWARD}",
    "no keywords to pass": f"if not kwargs:\n    return fn(*args)\n{FORWARD}",
    "a log that nothing reads in time": f"LOG.append((args, kwargs))\n{FORWARD}",
}
LOSES_PARAMETERS = {
    "unknown code gets them": (f"unread.hook(kwargs)\n{FORWARD}", "unread.hook(kwargs)"),
    "it gets what holds them": (f"unread.hook([{{'a': kwargs}}])\n{FORWARD}", "unread.hook("),
    "it gets a closure": (f"unread.hook(lambda: kwargs.pop('a'))\n{FORWARD}", "kwargs.pop('a')"),
    "it can find them": (f"LOG.append(kwargs)\nunread.hook()\n{FORWARD}", "LOG.append(kwargs)"),
    "it gets what a closure shares": (
        f"unread.hook(lambda: len(kwargs))\nunread.edit(kwargs)\n{FORWARD}",
        "unread.edit(kwargs)",
    ),
    "they may be the one picked": (f"max({{}}, kwargs, key=len).clear()\n{FORWARD}", "max("),
    "a reflected operator": (f"kwargs | unread.x\n{FORWARD}", "kwargs | unread.x"),
    "an operator with no rule": (f"kwargs -= unread.x\n{FORWARD}", "kwargs"),
    "a class in between": (f"class C:\n    x = kwargs.pop('a')\n{FORWARD}", "def wrapper"),
    "a skip by a flag": (f"dry = 'a' in kwargs\nif dry:\n    return\n{FORWARD}", "dry"),
    "a skip by a pattern": (f"match args:\n    case []:\n        return\n{FORWARD}", "match args"),
    "a skip by an error": (f"try:\n    return kwargs['a']\nexcept KeyError:\n    {FORWARD}", "a"),
    "a route that cannot be read": (
        f"if unread.on:\n    return unread.run(fn, *args, **kwargs)\n{FORWARD}",
        "unread.run(",
    ),
    "slices that leave a gap": ("return fn(*args[:1], *args[2:], **kwargs)", "args[2:]"),
    "a pattern leaves one out": (
        "match kwargs:\n    case {'a': _, **kwargs}:\n        pass\n" + FORWARD,
        "{'a': _",
    ),
    "a forgiven wrong call": (f"try:\n    {FORWARD}\nexcept TypeError:\n    pass", "TypeError"),
}


@pytest.mark.parametrize("body", KEEPS_PARAMETERS.values(), ids=KEEPS_PARAMETERS)
def test_a_transparent_wrapper_is_proved(effect_of, body):
    assert effect_of(decorator(body, module="LOG = []")).transparent


@pytest.mark.parametrize(("body", "quoted"), LOSES_PARAMETERS.values(), ids=LOSES_PARAMETERS)
def test_an_obstacle_quotes_the_code(effect_of, body, quoted):
    found = effect_of(decorator(body, module="LOG = []"))
    assert quoted in found.parameters.obstacle.text


MEMOISES = """
key = repr((args, kwargs))
if key not in cache:
    cache[key] = fn(*args, **kwargs)
return cache[key]
"""


def test_a_cache_of_its_own_gives_only_results(effect_of):
    assert effect_of(decorator(MEMOISES, "cache = {}")).transparent


@pytest.mark.parametrize(
    "setup",
    [
        "cache = {}\nunread.keep(cache)",
        "cache = fn.cache = {}",
        "cache = SHARED",
        "cache = {}\nfn.prime = lambda key: cache.update({key: None})",
    ],
)
def test_a_cache_that_others_can_write_proves_nothing(effect_of, setup):
    found = effect_of(decorator(MEMOISES, setup, "SHARED = {}"))
    assert found.parameters.obstacle
    assert not found.result.unchanged


def test_the_arguments_of_an_earlier_call_are_not_the_callers(effect_of):
    body = "calls.append(args)\nreturn fn(*calls[0], **kwargs)"
    assert effect_of(decorator(body, "calls = []")).parameters.obstacle


@pytest.mark.parametrize(
    ("body", "gives"),
    [
        (f"try:\n    {FORWARD}\nexcept OSError:\n    pass", "_R | None"),
        (f"try:\n    {FORWARD}\nexcept OSError:\n    unread.give_up()", "_R | Any"),
        (f"try:\n    {FORWARD}\nexcept OSError:\n    give_up()", "_R"),
        (f"with contextlib.suppress(OSError):\n    {FORWARD}", "_R | None"),
        (f"with unread.manager():\n    {FORWARD}", "_R | Any"),
        (f"with args[0].lock:\n    {FORWARD}", "_R"),
        ("return [fn(*args, **kwargs)], 1", "tuple[list[_R], int]"),
        ("return fn(*args, **kwargs).name", "Any"),
        ("yield from fn(*args, **kwargs)", "Generator[_R, Any, None]"),
    ],
)
def test_the_result_covers_each_way_to_end(effect_of, body, gives):
    found = effect_of(decorator(body, module="def give_up():\n    raise RuntimeError"))
    assert found.parameters.unchanged
    assert forms.shown(found.result.gives) == gives


FACTORY = """
def deco(name, quiet=False):
    def decorate(fn):
        def wrapper(*args, **kwargs):
            kwargs.pop(name, None)
            if quiet:
                return None
            return fn(*args, **kwargs)
        return wrapper
    return decorate
"""


def test_literal_arguments_of_a_factory_name_keywords_and_settle_paths(effect_of):
    found = effect_of(FACTORY, "deco('trace')")
    [layer] = found.parameters.layers
    assert layer.keys(Action.TAKES) == {"trace"}
    assert found.result.unchanged


def test_a_test_of_another_keyword_does_not_save_an_overwritten_value(effect_of):
    body = f"if 'a' in kwargs:\n    {FORWARD}\nkwargs['size'] = 2\n{FORWARD}"
    [layer] = effect_of(decorator(body)).parameters.layers
    assert "size" in layer.keys(Action.READS)


def test_a_keyword_that_is_dropped_for_its_name_may_have_any_value(effect_of):
    body = "return fn(*args, **{k: v for k, v in kwargs.items() if k in unread.known})"
    [layer] = effect_of(decorator(body)).parameters.layers
    assert None in layer.keys(Action.READS)


def test_a_global_decides_no_branch(effect_of):
    body = f"if ON:\n    kwargs.pop('a')\n{FORWARD}"
    assert effect_of(decorator(body, module="ON = False")).parameters.obstacle.certain


def test_code_that_lies_too_deep_is_unknown(effect_of):
    helpers = "".join(f"def look{n}(given):\n    look{n + 1}(given)\n" for n in range(20))
    source = decorator(f"look0(kwargs)\n{FORWARD}", module=f"{helpers}def look20(given): pass")
    assert "may change the keywords" in effect_of(source).parameters.obstacle.text


def test_running_out_of_fuel_is_an_obstacle(effect_of, monkeypatch):
    monkeypatch.setattr("paramspec_lint.analysis.interpreter.machine._FUEL", 5)
    monkeypatch.setattr("paramspec_lint.analysis.interpreter.machine._MOST_REFUELS", 0)
    assert effect_of(decorator(FORWARD)) is None


TIMED = (
    f"def timed(fn):\n    def wrapper(*args, **kwargs):\n        {FORWARD}\n    return wrapper\n"
)
BRANCHES = {
    "wrap the function again": lambda count: (
        f"import unread\n{TIMED}def deco(fn):\n"
        + "    if unread.on:\n        fn = timed(fn)\n" * count
        + "    return fn"
    ),
    "copy the result": lambda count: decorator(
        "result = fn(*args, **kwargs)\n"
        + "if unread.on:\n    result = copy.copy(result)\n" * count
        + "return result",
        module="import copy",
    ),
}


@pytest.mark.parametrize("source_with", BRANCHES.values(), ids=BRANCHES)
def test_the_steps_grow_as_the_branches_do(effect_of, monkeypatch, source_with):
    steps = []
    monkeypatch.setattr(Interpreter, "spend", lambda machine, *place: steps.append(place))
    counts = []
    for branches in (5, 50):
        steps.clear()
        assert effect_of(source_with(branches)).transparent
        counts.append(len(steps))
    assert counts[1] <= 10 * counts[0]


OUT_OF_SIGHT = """
class Shown:
    def __init__(self, named): self.named = named
    def __str__(self): return self.named.pop("a")
class Base:
    def prepare(self, named): pass
class Logging(Base):
    def prepare(self, named): super().prepare(named)
class Sizing(Base):
    def prepare(self, named): named["size"] = 2
class Both(Logging, Sizing): pass
class Active:
    options = {}
    def complete(self): type(self).options["size"] = 2
def completing(helper):
    def wrapper(named):
        named["size"] = 2
        return helper(named)
    return wrapper
@completing
def count(named): return len(named)
class Scrubbing:
    def __init__(self, named): self.named = named
    def __bool__(self): return bool(self.named.pop("a", None))
class Leaving:
    def __init__(self, named): self.named = named
    def __enter__(self): return self
    def __exit__(self, *error): self.named.pop("a", None)
class Taking:
    def __get__(self, holder, cls): holder.named.pop("a", None)
class Described:
    taken = Taking()
    def __init__(self, named): self.named = named
class Capture:
    def __enter__(self): return self
    def __exit__(self, *error): self.value = b""
"""
HIDDEN_EDITS = [
    "print(f'{Shown(kwargs)}')",
    "Both().prepare(kwargs)",
    "Active.options = kwargs\nActive().complete()",
    "count(kwargs)",
    "held = {'k': kwargs}\n[0 for held['k'] in [{}]]\nkwargs = held['k']",
    "with contextlib.suppress(KeyError):\n    return kwargs['canned']",
    "if Scrubbing(kwargs):\n    pass",
    "Described(kwargs).taken",
    "while True:\n    with Leaving(kwargs):\n        break",
    "with unread.manager() as held:\n    held.named = kwargs",
    "names = [k for k in kwargs if k != 'a']\nkwargs = {k: kwargs[k] for k in names}",
    "names = list(kwargs.keys())\nnames.remove('a')\nkwargs = {k: kwargs[k] for k in names}",
    "named = {}\ntaken = (named.pop(key, 0) for key in 'ab')\nnamed = kwargs\nprint(*taken)",
]


@pytest.mark.parametrize("step", HIDDEN_EDITS)
def test_code_that_runs_out_of_sight_counts(effect_of, step):
    found = effect_of(decorator(f"{step}\n{FORWARD}", module=OUT_OF_SIGHT))
    assert found.parameters.obstacle


RUNS_LATER = {
    "a generator": ("later = (run() for _ in [0])", "next(later)"),
    "a generator that is handed on": ("later = iter(run() for _ in [0])", "next(later)"),
    "a generator function": (
        "def twice():\n    yield\n    yield run()\nlater = twice()\nnext(later)",
        "next(later)",
    ),
    "a coroutine": ("later = asyncio.to_thread(run)", "asyncio.run(later)"),
    "a thread": ("later = threading.Thread(target=run)\nlater.start()", "later.join()"),
}


@pytest.mark.parametrize(("start", "end"), RUNS_LATER.values(), ids=RUNS_LATER)
def test_code_that_runs_later_meets_the_edits_in_between(effect_of, start, end):
    body = f"run = lambda: fn(*args, **kwargs)\n{start}\nkwargs.pop('a', None)\nreturn {end}"
    found = effect_of(decorator(body, module="import asyncio, threading"))
    assert found is None or found.parameters.obstacle


def test_a_task_that_never_ends_does_not_stop_the_wrapper(effect_of):
    module = "import asyncio\nasync def beat():\n    while True:\n        await asyncio.sleep(1)"
    body = f"asyncio.create_task(beat())\nkwargs.pop('a', None)\n{FORWARD}"
    assert effect_of(decorator(body, module=module)).parameters.obstacle


def test_a_callback_that_raises_has_made_its_edits(effect_of):
    hook = "def hook():\n    kwargs.pop('a', None)\n    raise KeyError\nunread.try_out(hook)"
    assert effect_of(decorator(f"{hook}\n{FORWARD}")).parameters.obstacle


def test_the_items_of_a_tuple_go_together(effect_of):
    body = """
        key = repr((args, kwargs))
        stamp, value = cache.get(key, (None, None))
        if stamp is None:
            value = fn(*args, **kwargs)
            cache[key] = unread.now(), value
        return value
    """
    assert effect_of(decorator(body, "cache = {}")).transparent


def test_a_manager_is_left_on_the_ordinary_path_too(effect_of):
    body = "with Capture() as held:\n    held.value = fn(*args, **kwargs)\nreturn held.value"
    assert not effect_of(decorator(body, module=OUT_OF_SIGHT)).transparent


MANAGERS = """
import collections
class Timer:
    def __init__(self): self.is_slow = self.is_on = False
    def __enter__(self): self.is_on = True; return self
    def __exit__(self, *error): self.is_slow = True
class Forgiving(Timer):
    def __exit__(self, *error): return self.is_on
class Emptying:
    def __init__(self, box): self.box = box
    def __enter__(self): pass
    def __exit__(self, *error): self.box["r"] = None
@contextlib.contextmanager
def busy():
    state = {"busy": True}
    yield state
    state["busy"] = False
@contextlib.contextmanager
def quiet():
    try: yield
    finally: return
"""
CALL = "fn(*args, **kwargs)"
STACK = "with contextlib.ExitStack() as stack:"
NOT_TRANSPARENT = [
    f"with Timer() as timer:\n    r = {CALL}\nreturn None if timer.is_slow else r",
    f"with Forgiving():\n    {FORWARD}",
    f"with busy() as state:\n    return None if state['busy'] else {CALL}",
    f"with quiet():\n    {FORWARD}",
    f"{STACK}\n    unread.set_up(stack)\n    {FORWARD}",
    f"b = {{}}\n{STACK}\n    stack.enter_context(Emptying(b))\n    b['r'] = {CALL}\nreturn b['r']",
    f"with contextlib.suppress(KeyError):\n    raise KeyError(kwargs.pop('a', 0))\n{FORWARD}",
    f"todo = [{CALL}]\nfor r in todo:\n    if r is None:\n        todo.append('')\nreturn r",
    "last = collections.deque(maxlen=2)\nlast.extend(args)\nreturn fn(*last, **kwargs)",
]


@pytest.mark.parametrize("body", NOT_TRANSPARENT)
def test_what_managers_and_containers_do_on_the_side_counts(effect_of, body):
    found = effect_of(decorator(body, module=MANAGERS))
    assert found is None or not found.transparent


def test_partials_of_partials_do_not_double_the_work(effect_of):
    setup = "run = fn\n" + "if unread.on:\n    run = functools.partial(run, run)\n" * 40
    found = effect_of(decorator("return run(*args, **kwargs)", setup, "import functools"))
    assert found is None or not found.transparent
