"""Renames and moves are no errors, with no update of the baseline, and stay guarded."""

import re
import shutil

import pytest

from plugin.projects import BASELINE, ERASING, FIXTURES, needs_workers

RELEASED = FIXTURES.parent / "released"


@pytest.fixture
def shop(project):
    project.load("renames/before")
    project.baseline()
    return project


def strip_guarded_decorators(project):
    for path in project.folder.rglob("*.py"):
        guarded = r" *@.*# guarded\n(.*def (\w+)\(.*)"
        expected = r"\1  # E: decorator-removed \2"
        project.write(path, re.sub(guarded, expected, path.read_text()))


def go_through_the_renames(project, check):
    assert check().errors == []
    project.become("renames/after")
    project.assert_as_expected(check().errors)
    # The copy was an error only while the original stood in another file.
    original = project.read("shop/stock.py")
    project.write("shop/stock.py", "")
    assert "shop/copies.py" not in [path for path, *_ in check().errors]
    project.write("shop/stock.py", original)
    project.assert_as_expected(check().errors)
    # Of two copies that are both new, either may then pass for the original.
    functions = project.read("shop/functions.py")
    project.write("shop/functions.py", re.sub(r"@timed\ndef a_copy.*\n.*\n", "", functions))
    project.write("shop/delivery/copy.py", "")
    project.write("shop/classes.py", project.read("shop/classes.py").partition("class Quote")[0])
    strip_guarded_decorators(project)
    project.assert_as_expected(check().errors)


def test_from_the_cache_and_cold(shop):
    go_through_the_renames(shop, shop.mypy)
    shop.assert_as_expected(shop.mypy("--cache-dir=/dev/null").errors)


def test_in_the_daemon(shop):
    go_through_the_renames(shop, lambda: shop.dmypy("run"))


@pytest.mark.slow
@needs_workers
def test_with_two_workers_and_one_file_at_a_time(shop):
    shop.become("renames/after")
    shop.assert_as_expected(shop.mypy("-n", "2").errors)
    assert shop.mypy("shop/delivery/post.py").errors == []
    assert shop.mypy("shop/delivery/copy.py").codes == ["decorator-erases-type"]


@pytest.mark.slow
def test_tighten_and_diff_agree_with_the_plugin(shop):
    shop.commit()
    shop.become("renames/after")
    places = {(path, line) for path, line, *_ in shop.expected()}
    listed = re.findall(r"(?m)^(\S+\.py):(\d+):", shop.lint("diff", "HEAD").out)
    assert {(path, int(line)) for path, line in listed} == places
    run = shop.tighten()
    refused = re.findall(r"(?m)^(\S+\.py):(\d+): not accepted", run.out)
    assert (run.status, {(path, int(line)) for path, line in refused}) == (1, places)
    assert "~ shop/ratings.py: rate: @shop.tools.timed gives Any; was shop/reviews.py" in run.out
    shop.assert_as_expected(shop.mypy().errors)
    assert shop.tighten().status == 0
    strip_guarded_decorators(shop)
    shop.assert_as_expected(shop.mypy().errors)


@pytest.mark.slow
def test_an_old_copy_that_mypy_does_not_check_takes_no_entry(project):
    project.write("mypy.ini", "[mypy]\nplugins = paramspec_lint.mypy_plugin\nfiles = src\n")
    project.write("src/a.py", ERASING)
    project.write("examples/a.py", ERASING)
    project.baseline()
    project.write("build/lib/a.py", ERASING)
    (project.folder / "src/a.py").rename(project.folder / "src/b.py")
    assert project.mypy().errors == []


def test_format_1_follows_as_far_as_names_and_decorators_tell(project):
    shutil.copytree(RELEASED, project.folder, dirs_exist_ok=True)
    cart = project.read("shop/cart.py").replace("Cart", "Basket").replace("def price", "def cost")
    (project.folder / "shop/cart.py").unlink()
    project.write("shop/basket.py", f"{cart}\n\n@logged\ndef new(x: int) -> int:\n    return x\n")
    [(_, _, code, message)] = project.mypy().errors
    assert (code, '"new"' in message) == ("decorator-erases-type", True)
    project.replace("shop/basket.py", "@vague\n", "")
    assert project.mypy().codes == ["decorator-removed", "decorator-erases-type"]
    entries = project.entries()
    assert project.tighten().status == 1
    assert "format 3" in project.read(BASELINE)
    assert project.entries() == sorted(
        ("shop/basket.py", name.replace("Cart", "Basket").replace("price", "cost"))
        for _, name in entries
    )
    assert project.mypy().codes == ["decorator-removed", "decorator-erases-type"]


NESTED = """
@erase
def {}(bus: list[str]) -> None:
    @erase
    def write_unavailable_states(event: bytes) -> int:
        return len(event)
    bus.append(str(write_unavailable_states))
"""


@pytest.mark.newest_only
def test_of_two_new_copies_only_one_is_blamed_with_all_that_is_inside_it(project):
    project.write_config()
    project.write("a.py", ERASING + NESTED.format("setup_entity_restore"))
    project.baseline()
    project.write("a.py", ERASING + NESTED.format("collect") + NESTED.format("fetch_tests"))
    blamed = [message.split('"')[3] for *_, message in project.mypy().errors]
    assert blamed == ["fetch_tests", "fetch_tests.write_unavailable_states"]
