"""Each case comes out of the fix byte for byte as fixtures/expected says."""

import pytest

from fix import cases, expected

ADVICE = "If the change is right, run scripts/update-expected"


@pytest.fixture(scope="module")
def fixed_modules(tmp_path_factory):
    return expected.fixed_modules(tmp_path_factory.mktemp("expected"))


def assert_as_kept(case, changed):
    kept = expected.kept(case)
    assert sorted(changed) == sorted(kept), ADVICE
    for name, content in changed.items():
        assert content.decode() == kept[name].decode(), ADVICE


@pytest.mark.parametrize("case", cases.MODULES, ids=lambda path: path.stem)
@pytest.mark.xdist_group("expected")
def test_module(case, fixed_modules):
    assert_as_kept(case, {name: new for name, new in fixed_modules.items() if name == case.name})


@pytest.mark.parametrize("case", cases.PROJECTS, ids=lambda path: path.name)
def test_project(case, tmp_path):
    assert_as_kept(case, expected.fixed_project(case, tmp_path))


def test_what_is_kept_agrees_with_the_first_line_of_each_case():
    verdicts = {case.name: cases.header(case, "expect") for case in cases.MODULES + cases.PROJECTS}
    changing = {path.name for path in expected.FOLDER.iterdir()}
    assert changing <= {name for name, verdict in verdicts.items() if verdict != "untouched"}
    assert changing >= {name for name, verdict in verdicts.items() if verdict == "fixed"}
