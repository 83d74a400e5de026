"""What `check` says of decorator classes. Their rewrites are among the cases."""

import json

ROUTED = """\
from functools import partial


class routed:
    def __new__(cls, fn=None, *, alias=None):
        if fn is None:
            return partial(cls, alias=alias)
        self = object.__new__(cls)
        self.fn = fn
        return self

    def __call__(self, *args, **kwargs):
        return self.fn(*args, **kwargs)


@routed
def first(): ...


@routed(alias="other")
def second(): ...
"""
HIDDEN = """\
from functools import cached_property
from typing import TYPE_CHECKING


class _fast(property):
    def __get__(self, instance, owner=None):
        return self.fget(instance)


if TYPE_CHECKING:
    kept = cached_property
else:
    kept = _fast


class Crate:
    @kept
    def volume(self) -> int: ...
"""


def found(project):
    findings = json.loads(project.check("--output-format=json").stdout)
    return [(each["name"], each["fixability"], each["affected"]) for each in findings]


def test_one_finding_speaks_for_a_class_and_its_new(project):
    project.write({"a.py": ROUTED.replace("return self\n", "return eval('self')\n")})
    assert found(project) == [("routed", "manual", 2)]


def test_functions_under_parentheses_are_still_named_after_the_fix(project):
    project.write({"a.py": ROUTED})
    assert found(project) == [("routed", "safe", 2)]
    project.fix()
    assert found(project) == [("routed", "manual", 1)]


def test_a_class_that_checkers_never_see_applied_is_not_reported(project):
    project.write({"a.py": HIDDEN})
    assert found(project) == []
