"""The search for fixes to hold back, against made-up errors whose causes are known."""

import random
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.error_matching import FileChange, new_errors
from paramspec_lint.checkers.mypy.results import Request
from paramspec_lint.checkers.mypy.scopes import scopes
from paramspec_lint.errors import ParamspecLintError
from paramspec_lint.workflows.verify.hold_back import MOST_TRIALS, hold_back
from paramspec_lint.workflows.verify.trials import Distance, Fix, NewError
from paramspec_lint.workflows.verify.writing import write_together

FIXES = [Fix("lib.py", f"fix{number:03}") for number in range(200)]


@dataclass
class Cause:
    """An error that appears when all the fixes of any one group are applied."""

    groups: list
    suspects: list


class Oracle:
    """Stands for both the codemod and mypy."""

    def __init__(self, causes, files=1, fixes=FIXES):
        self.fixes = fixes
        self.causes, self.checked_files, self.trials = causes, range(files), 0

    def state(self, selection):
        return SimpleNamespace(edits={}, fixes=frozenset(self.fixes) - selection.held)

    def errors(self, applied):
        found = []
        for line, cause in enumerate(self.causes, 1):
            if any(applied.issuperset(group) for group in cause.groups):
                error = Diagnostic("app.py", line, 1, "misc", "wrong")
                if suspects := tuple(fix for fix in cause.suspects if fix in applied):
                    found.append(NewError(error, None, Distance.STATEMENT, suspects))
                else:
                    found.append(NewError(error, None, Distance.ANYWHERE, tuple(sorted(applied))))
        return found

    def new_errors(self, edits, fixes):
        self.trials += 1
        return self.errors(fixes)


def random_cause(chance):
    suspects = chance.sample(FIXES, chance.randint(1, 4))
    sizes = [chance.randint(1, min(2, len(suspects))) for _ in range(chance.randint(1, 2))]
    return Cause([chance.sample(suspects, size) for size in sizes], suspects)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("files", "most_trials"), [(1, MOST_TRIALS), (1000, 5)])
def test_no_error_is_left_and_only_suspects_are_held(seed, files, most_trials):
    chance = random.Random(seed)
    oracle = Oracle([random_cause(chance) for _ in range(30)], files)
    held = hold_back(oracle, oracle).held
    assert oracle.errors(set(FIXES) - held.keys()) == []
    assert held.keys() < {fix for cause in oracle.causes for fix in cause.suspects}
    assert all(held.values())
    assert oracle.trials <= most_trials


@pytest.mark.parametrize(
    ("culprits", "suspects", "total"),
    [
        ([137], [], 200),
        ([137], [0, 1, 2, 137], 200),
        ([11], [5], 16),
        ([5, 11], [5], 16),
        ([11], [1, 2, 3], 16),
    ],
)
def test_the_culprits_are_found_however_poor_the_suspects(culprits, suspects, total):
    cause = Cause([[FIXES[n]] for n in culprits], [FIXES[n] for n in suspects])
    oracle = Oracle([cause], fixes=FIXES[:total])
    assert list(hold_back(oracle, oracle).held) == [FIXES[n] for n in culprits]


def test_when_every_fix_is_at_fault_the_search_still_ends():
    oracle = Oracle([Cause([[fix] for fix in FIXES], [])])
    assert list(hold_back(oracle, oracle).held) == FIXES
    assert oracle.trials <= MOST_TRIALS


def test_the_order_of_a_union_does_not_make_an_error_new():
    def error(message):
        return Diagnostic("app.py", 1, 1, "misc", message)

    before = [error('got "list[A | B] | C", expected "D"')]
    same, swapped = 'got "C | list[B | A]", expected "D"', 'got "D", expected "list[A | B] | C"'
    assert new_errors(before, [*before, error(same), error(swapped)], {}) == [error(swapped)]


def test_a_union_that_mypy_sometimes_joins_does_not_make_an_error_new():
    def error(code, holder, name):
        return Diagnostic("app.py", 1, 1, code, f'{holder} has no attribute "{name}"')

    joined = [error("attr-defined", '"object"', "users")]
    apart = [error("union-attr", f'Item "{item}" of "A | B"', "users") for item in "AB"]
    other = error("union-attr", 'Item "A" of "A | B"', "name")
    assert new_errors(joined, [*apart, other], {}) == [other]
    assert new_errors(apart, joined, {}) == []


def test_a_folder_above_the_project_is_not_taken_for_it(tmp_path, monkeypatch):
    (tmp_path / "shop" / "pkg").mkdir(parents=True)
    for name in ("setup.py", "pkg/__init__.py", "pkg/lib.py"):
        (tmp_path / "shop" / name).touch()
    request = Request((), None, None, "", whole_project=True)
    monkeypatch.chdir(tmp_path)
    assert [each.paths for each, _ in scopes(request, ["shop/pkg/lib.py"])] == [("shop/pkg",)]
    monkeypatch.chdir(tmp_path / "shop")
    assert [each.paths for each, _ in scopes(request, ["pkg/lib.py"])] == [(), ("pkg",), ()]


def test_files_are_written_all_or_none(tmp_path):
    first, second = tmp_path / "first.py", tmp_path / "second.py"
    first.write_bytes(b"old")
    second.write_bytes(b"edited meanwhile")
    with pytest.raises(ParamspecLintError, match=r"second\.py: .* nothing was changed"):
        write_together({str(path): FileChange(b"old", b"new") for path in (first, second)})
    assert (first.read_bytes(), second.read_bytes()) == (b"old", b"edited meanwhile")
