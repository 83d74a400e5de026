"""What a maintainer of a half-typed application needs: few casts, and the truth about the rest."""

import ast
import json
import textwrap

import pytest

from fix import expected
from fix.helpers import POPS, fixed

HANDS_OVER = """\
import vendor


def traced(fn):
    def wrapper(*args, **kwargs):
        return vendor.run(fn, args, kwargs)

    return wrapper


def retried(times):
    return vendor.retry(times)


@traced
@retried(3)
def area(width: int) -> int:
    return width
"""
SUPPLIES_A_KEYWORD = """\
from collections.abc import Callable


def with_user(view: Callable[..., str]) -> Callable[..., str]:
    def wrapper(*args, **kwargs) -> str:
        return view(*args, user="me", **kwargs)

    return wrapper
"""
JOB = """\
import vendor


class Job:
    def __init__(self, fn):
        self.fn = fn

    def __call__(self, *args, **kwargs):
        return self.fn(*args, **kwargs)

    def delay(self, *args, **kwargs):
        return vendor.enqueue(self.fn, args, kwargs)
"""


def casts_in(definition):
    calls = (node for node in ast.walk(definition) if isinstance(node, ast.Call))
    return sum(ast.unparse(call.func).endswith("cast") for call in calls)


def test_no_expected_rewrite_has_more_than_two_casts():
    modules = (ast.parse(path.read_bytes()) for path in expected.FOLDER.glob("*.py"))
    counts = [casts_in(node) for module in modules for node in module.body]
    assert max(counts) == 2


def test_a_site_that_cannot_be_loosened_is_left(project):
    source = """\
        def run(fn, *args, **kwargs):
            print(args[0].name, args[1].name, kwargs["key"].name)
            return fn(*args, **kwargs)
        """
    project.write({"a.py": source})
    assert "on line 1 would need 3 casts in its body" in project.fix().stdout
    assert project.read("a.py") == textwrap.dedent(source)


def test_assume_transparent_keeps_the_signature_past_unread_code(project):
    project.write({"a.py": HANDS_OVER})
    assert "`vendor`, whose code was not found" in project.fix().stdout
    result = project.fix("--only", "traced", "--only", "retried", "--assume-transparent")
    assert "Fixed 2 sites in 1 file. " in result.stdout
    assert "def traced(fn: _F) -> _F:" in project.read("a.py")
    assert "def retried(times) -> Callable[[_F], _F]:" in project.read("a.py")


def test_assume_transparent_refuses_a_proved_change(project):
    project.write({"a.py": POPS})
    result = project.fix("--only", "timed", "--assume-transparent", "--unsafe-fixes")
    assert "left `timed`: it is not transparent: `kwargs.pop" in result.stdout
    assert project.read("a.py") == POPS


def test_assume_transparent_needs_a_name(project):
    result = project.fix("--assume-transparent")
    assert (result.returncode, "needs --only" in result.stderr) == (2, True)


def test_lost_parameters_are_a_finding_once_a_function_declares_some(project):
    project.write({"a.py": SUPPLIES_A_KEYWORD})
    assert project.check().returncode == 0
    project.write({"b.py": "from a import with_user\n@with_user\ndef page(user: str): ...\n"})
    (finding,) = json.loads(project.check("--output-format=json").stdout)
    assert (finding["name"], finding["fixability"]) == ("with_user", "manual")
    assert 'user="me"' in finding["reason"]


def test_a_second_method_without_a_signature_makes_a_fix_partial(project):
    project.write({"a.py": JOB})
    assert "fixed `Job` in part: `def delay(" in project.fix().stdout


def test_a_name_that_another_module_binds_again_keeps_its_type(project):
    source = "def listed(fn):\n    return lambda *args, **kwargs: [fn(*args, **kwargs)]\n"
    assert "list[_R]" in fixed(source)
    user = "from a import listed\ndef one() -> int: ...\none = listed(one)\n"
    project.write({"a.py": source, "b.py": user})
    assert "gives a new value to `one` in b.py" in project.fix().stdout
    assert "-> Callable[_P, Any]:" in project.read("a.py")


def test_nothing_names_the_arguments_of_a_class_that_is_left_for_its_casts():
    source = """\
        class Wrapped:
            def __init__(self, fn):
                self.fn = fn

            def __call__(self, *args, **kwargs):
                print(args[0].name, args[1].name, args[2].name)
                return self.fn(*args, **kwargs)

        def wrapped(fn):
            return Wrapped(fn)
        """
    assert fixed(source) == textwrap.dedent(source)


@pytest.mark.parametrize(
    ("takes", "gives", "reason"),
    [
        ("Callable[..., str]", "Handler", "its callers get `Handler`, which is called as"),
        ("Task", "Task", "takes a constrained type variable"),
    ],
)
def test_a_type_that_only_looks_precise_is_a_finding(project, takes, gives, reason):
    source = f"""\
        from typing import Any, Callable, Protocol, TypeVar, cast

        Task = TypeVar("Task", Callable[..., str], type)

        class Handler(Protocol):
            def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

        def handler(fn: {takes}) -> {gives}:
            return cast({gives}, fn)

        @handler
        def page(user: str) -> str: ...
        """
    project.write({"a.py": source})
    (finding,) = json.loads(project.check("--output-format=json").stdout)
    assert (finding["name"], finding["fixability"]) == ("handler", "manual")
    assert reason in finding["reason"]


def test_overloads_that_give_an_object_with_an_open_call_are_a_finding(project):
    source = """\
        from typing import Any, Callable, Protocol, overload

        class View(Protocol):
            def __call__(self, user: str) -> str: ...

        class Handler:
            def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

        @overload
        def handler(fn: View) -> Handler: ...
        @overload
        def handler(fn: None = None) -> Callable[[View], Handler]: ...
        def handler(fn=None):
            def decorator(fn: View) -> Handler:
                return Handler()
            return decorator(fn) if callable(fn) else decorator

        @handler
        def page(user: str) -> str: ...
        """
    project.write({"a.py": source})
    (finding,) = json.loads(project.check("--output-format=json").stdout)
    assert finding["name"] == "handler"
    assert "its callers get `Handler`" in finding["reason"]


def test_a_parameter_that_is_declared_to_take_more_than_functions_is_left():
    source = """\
        from typing import Callable

        def resolve(target):
            return TABLE[target] if isinstance(target, str) else target

        def event(target: str | Callable):
            return resolve(target)

        @event
        def start(): ...
        """
    assert "def event(target: str | Callable):" in fixed(source)


@pytest.mark.parametrize(
    "source",
    [
        """\
        class Runner:
            def check(self, state):
                return self.mark_as_active(state)

            def mark_as_active(self, state):
                state.running = True
                return state
        """,
        """\
        class Ports:
            def register_port(self, port):
                self.taken.append(int(port))
                return port
        """,
        """\
        def make_patch(log):
            def proxy(self, fn, *args, **kwargs):
                log.append("call")
                return fn(*args, **kwargs)

            return proxy
        """,
        """\
        def make_registry(table):
            def add(name):
                def inner(fn):
                    table[name] = fn
                    return fn

                return inner

            return Registry(add, table)
        """,
    ],
    ids=[
        "an ordinary method",
        "one with a decorator's name",
        "a patch that is handed out untyped",
        "the decorator of a local factory",
    ],
)
def test_what_no_caller_would_see_is_not_written(source):
    assert fixed(source) == textwrap.dedent(source)


def test_a_helper_inside_a_wrapper_is_left():
    source = """\
        def with_hooks(fn):
            def wrapper(self, *args, **kwargs):
                result = fn(self, *args, **kwargs)

                def bound(hook, owner):
                    def call(*given, **named):
                        return hook(owner, *given, **named)

                    return call

                for hook in self.hooks:
                    result.hooks.append(bound(hook, self))
                return result

            return wrapper
        """
    result = fixed(source)
    assert "def with_hooks(fn: _F) -> _F:" in result
    assert "def bound(hook, owner):" in result


@pytest.mark.parametrize(
    ("hook", "elsewhere", "result"),
    [
        ("Settings.on_error", "", "_R"),
        ("Settings.on_error", "hooks.Settings.on_error = print", "_R | Any"),
        ("SETTINGS.on_error", "hooks.SETTINGS.on_error = print", "_R | Any"),
        ("hooks.on_error", "hooks.on_error = print", "_R | Any"),
    ],
)
def test_a_hook_that_another_module_replaces_may_return(project, hook, elsewhere, result):
    hooks = """\
        def reraise(error):
            raise error

        class Settings:
            on_error = reraise

        class Holder:
            def __init__(self):
                self.on_error = reraise

        on_error = reraise
        SETTINGS = Holder()
        """
    guarded = f"""\
        import hooks
        from hooks import SETTINGS, Settings

        def guarded(fn):
            def wrapper(*args, **kwargs):
                try:
                    return fn(*args, **kwargs)
                except ValueError as error:
                    {hook}(error)
            return wrapper
        """
    project.write({"hooks.py": hooks, "a.py": guarded, "b.py": f"import hooks\n{elsewhere}\n"})
    assert f"-> Callable[_P, {result}]:" in project.fix("--diff").stdout


def test_each_further_bound_gets_a_variable_that_is_named_for_its_site():
    source = """\
        from typing import Callable

        HOOKS = {}

        def on_start(fn: Callable[[], None]) -> Callable:
            HOOKS["start"] = fn
            return fn

        def on_logout(fn: Callable[[str], None]) -> Callable:
            HOOKS["logout"] = fn
            return fn
        """
    assert "def on_logout(fn: _OnLogoutF) -> _OnLogoutF:" in fixed(source)


@pytest.mark.parametrize(("call", "is_whole"), [("add(1, 'a')", True), ("add(repo=1)", False)])
def test_a_function_that_takes_self_is_a_method_unless_a_call_names_it(call, is_whole):
    source = f"""\
        def locked(fn):
            def wrapper(repo, *args, **kwargs):
                return fn(repo, *args, **kwargs)

            return wrapper

        @locked
        def add(self, path: str = "") -> None: ...

        {call}
        """
    assert ("def locked(fn: _F) -> _F:" in fixed(source)) == is_whole
