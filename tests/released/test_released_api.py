"""The names that Python programs import, and the hooks that pre-commit looks up."""

import dataclasses
import inspect

import pytest
import yaml
from mypy.plugin import Plugin
from mypy.version import __version__ as mypy_version

import paramspec_lint
from paramspec_lint import Finding, Fixability, FixResult, ParamspecLintError, fix_source
from released.shop import FIXTURE, ROOT, TOOLS


def test_exported_names():
    names = {"Finding", "FixResult", "Fixability", "ParamspecLintError", "__version__"}
    assert set(paramspec_lint.__all__) >= {*names, "fix_source"}
    assert isinstance(paramspec_lint.__version__, str)
    members = {each.name: each.value for each in Fixability}
    assert members.items() >= {"SAFE": "safe", "UNSAFE": "unsafe", "MANUAL": "manual"}.items()


def test_signature_of_fix_source():
    source, *others = inspect.signature(fix_source).parameters.values()
    assert (source.name, source.kind) == ("source", source.POSITIONAL_OR_KEYWORD)
    defaults = {parameter.name: parameter.default for parameter in others}
    assert inspect.Parameter.empty not in defaults.values()
    released = {
        "filename": None,
        "target_version": "3.10",
        "line_length": 88,
        "wrapper_annotations": "paramspec",
        "unsafe_fixes": False,
    }
    assert defaults.items() >= released.items()


def test_results_of_fix_source():
    source = (FIXTURE / TOOLS).read_text()
    result = fix_source(source)
    assert isinstance(result, FixResult)
    assert "def logged(fn: " in result.source
    assert fix_source(source.encode()).source == result.source.encode()
    assert ("logged", 8) in [(each.name, each.line) for each in result.fixed]
    assert ("timed", Fixability.UNSAFE) in [(f.name, f.fixability) for f in result.findings]
    assert all(isinstance(each, Finding) for each in result.fixed + result.findings)
    with pytest.raises(ParamspecLintError):
        fix_source("def (")


def test_records_are_built_and_read_as_released():
    required = {"path": "a.py", "line": 1, "column": 2, "rule": "r", "name": "n", "message": "m"}
    defaults = {"fixability": Fixability.MANUAL, "reason": None, "suggestion": None, "notes": ()}
    finding = Finding(*required.values())
    assert dataclasses.asdict(finding).items() >= (required | defaults).items()
    assert {finding} == {Finding(*required.values(), *defaults.values())}
    result = FixResult("", (finding,), ())
    assert (result.source, result.fixed, result.findings) == ("", (finding,), ())


def test_mypy_plugin_entry_point():
    from paramspec_lint.mypy_plugin import plugin

    assert issubclass(plugin(mypy_version), Plugin)


def test_hooks():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    entries = {hook["id"]: hook["entry"].split() for hook in hooks}
    assert entries["paramspec-fix"][0] == "paramspec-fix"
    assert entries["paramspec-lint"][:2] == ["paramspec-lint", "check"]
    assert "--force-exclude" in set(entries["paramspec-fix"]) & set(entries["paramspec-lint"])
