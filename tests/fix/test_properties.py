"""Generate decorators across the kinds and their combinations, and try the three promises."""

import ast
import asyncio
import inspect
import itertools
import textwrap
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from fix.helpers import PLAIN, mypy_errors, write
from paramspec_lint import fix_source
from paramspec_lint.source.ignores import read_ignores
from paramspec_lint.source.text import SourceText

# The wrapper's parameters, what it does first, and the arguments that it passes.
PARAMETERS = [
    ("*args, **kwargs", "", "*args, **kwargs"),
    ("*args, **kwargs", "LOG.append(kwargs.get('step', 0) + len(args))", "*args, **kwargs"),
    ("size, *args, **kwargs", "LOG.append(size)", "size, *args, **kwargs"),
    ("size, /, *args, **kwargs", "", "size, *args, **kwargs"),
    ("*args, **kwargs", "", "7, *args, **kwargs"),
    ("tag, /, *args, **kwargs", "LOG.append(tag)", "*args, **kwargs"),
    ("*args, **kwargs", "kwargs.pop('extra', None)", "*args, **kwargs"),
    ("*args, **kwargs", "kwargs.setdefault('size', 2)", "*args, **kwargs"),
    ("*args, extra=0, **kwargs", "", "*args, **kwargs"),
    ("*args, **kwargs", "args = tuple(map(int, args))", "*args, **kwargs"),
    ("*args", "", "*args"),
    ("size, step=5", "", "size, step"),
]
RESULTS = [
    "return {}",
    "result = {}\nLOG.append(result)\nreturn result",
    "{}",
    "return str({})",
    "return [{}]",
    "return {} + 1",
    "try:\n    return {}\nexcept ValueError:\n    return None",
    "with contextlib.suppress(ValueError):\n    return {}",
    "try:\n    return {}\nexcept ValueError:\n    return False",
    "for turn in range(2):\n    try:\n        return {}\n"
    "    except ValueError:\n        if turn == 1:\n            raise",
]
# How the decorator is reached: the code around it, and what stands after `@`.
MAYBE = "def maybe(target=None, *, level=0):\n{indented}\n"
SWITCH = "def switch(on):\n    if not on:\n        return lambda fn: fn\n    return decorate"
ROUTES = [
    ("{decorator}", "decorate"),
    ("def factory(level=0):\n{indented}\n    return decorate", "factory(1)"),
    (MAYBE + "    return decorate(target) if target else decorate", "maybe"),
    (MAYBE + "    return decorate if target is None else decorate(target)", "maybe(level=1)"),
    ("{decorator}\ndef delegate(fn):\n    return decorate(fn)", "delegate"),
    ("{decorator}\n" + SWITCH, "switch(True)"),
]
ANNOTATIONS = ["(fn)", "(fn: Any) -> Any", "(fn: Callable[..., Any]) -> Callable[..., Any]"]
CALLS = [
    "",
    "3",
    "-1",
    "3, 2",
    "size=3",
    "3, step=2",
    "step=2",
    "3, extra=1",
    "'3'",
    "'t', 3",
    "'t', size=3",
]


@dataclass(frozen=True)
class Sample:
    parameters: tuple
    result: str
    route: tuple
    annotation: str
    is_async: bool
    has_wraps: bool
    has_attribute: bool

    def source(self):
        own, first, passed = self.parameters
        keyword, wait = ("async def", "await ") if self.is_async else ("def", "")
        body = "\n".join(filter(None, [first, self.result.format(f"({wait}fn({passed}))")]))
        lines = [
            *["@functools.wraps(fn)"] * self.has_wraps,
            f"{keyword} wrapper({own}):",
            textwrap.indent(body, "    "),
            *["setattr(wrapper, 'calls', 0)"] * self.has_attribute,
            "return wrapper",
        ]
        decorator = f"def decorate{self.annotation}:\n" + textwrap.indent("\n".join(lines), "    ")
        around, applied = self.route
        return (
            "import contextlib\nimport functools\nfrom typing import Any, Callable\n"
            + "LOG: list[Any] = []\n"
            + around.format(decorator=decorator, indented=textwrap.indent(decorator, "    "))
            + f"\n@{applied}\n{keyword} target(size: int, step: int = 1) -> int:\n"
            "    if not isinstance(size, int) or not isinstance(step, int):\n"
            "        raise TypeError\n"
            "    if size < 0:\n        raise ValueError\n    return size * step\n"
        )


SAMPLES = st.builds(
    Sample, *map(st.sampled_from, (PARAMETERS, RESULTS, ROUTES, ANNOTATIONS)), *[st.booleans()] * 3
)


def behaviour(source):
    """What each call gives, and what was logged on the way."""
    module = {}
    exec(source, module)
    outcomes = {}
    for call in CALLS:
        try:
            value = eval(f"target({call})", module)
            outcomes[call] = asyncio.run(value) if inspect.iscoroutine(value) else value
        except (TypeError, ValueError) as error:
            outcomes[call] = type(error)
    return outcomes, module["LOG"]


def valid_calls(sample, outcomes):
    """Each call that works, with a check that its real value fits the declared result."""
    lines = ["async def calls() -> None:", "    pass"]
    works = ((call, value) for call, value in outcomes.items() if not isinstance(value, type))
    for number, (call, value) in enumerate(works):
        made = f"{'await ' * sample.is_async}target({call})"
        lines.append(f"    got{number} = [{made}]")
        lines.append(f"    got{number}.append({value!r})")
    return "\n".join(lines) + "\n"


@pytest.mark.newest_only
def test_rewrites_are_stable_inert_and_true(tmp_path):
    names = itertools.count()
    changed = []

    @seed(0)
    @settings(
        max_examples=250, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    @given(SAMPLES, st.booleans())
    def try_one(sample, unsafe):
        source = sample.source()
        result = fix_source(source, unsafe_fixes=unsafe).source
        assert fix_source(result, unsafe_fixes=unsafe).source == result
        outcomes, log = behaviour(source)
        assert behaviour(result) == (outcomes, log)
        if result != source:
            changed.append(sample)
            write(tmp_path, {f"sample{next(names)}.py": result + valid_calls(sample, outcomes)})

    try_one()
    assert len(changed) > 100
    errors = mypy_errors(
        tmp_path, "--no-warn-return-any", "--disable-error-code", "func-returns-value"
    )
    assert not errors, "".join(
        f"{found}\n{(tmp_path / name).read_text()}" for name, found in list(errors.items())[:3]
    )


@seed(0)
@settings(max_examples=300, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(["[", "]", ",", " ", "#", "ignore", "paramspec:", "false-paramspec"])
        | st.text(max_size=3)
    )
)
def test_any_ignore_comment_is_read_without_harm(pieces):
    comment = "".join(pieces).translate(dict.fromkeys(map(ord, "\r\n\0")))
    source = PLAIN.replace("(fn):", f"(fn):  # paramspec: ignore{comment}")
    found = read_ignores(SourceText(source), ast.parse(source))
    assert all(ignore.line == 1 for ignore in found)
    is_silenced = any(ignore.covers("decorator-loses-types") for ignore in found)
    assert (fix_source(source).source == source) == is_silenced
