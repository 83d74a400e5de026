import re

from plugin.projects import ERASING

SHOP = """\
from collections.abc import Callable
from typing import Protocol, TypeVar

F = TypeVar("F")

def timed(function): ...
def precise(function: F) -> F: return function

@timed
def price(item: str) -> int: return 1

@precise
def kept(item: str) -> int: return 1

class Cart:
    @timed
    def total(self) -> int: return 1
    @property
    def size(self) -> int: return 1

class Order:
    def total(self) -> int: return 1

class Sized(Protocol):
    @property
    def size(self) -> int: ...
"""
CALLER = """\
from app.shop import Cart, Order, Sized, price as cost

old_error: str = 1
cost(1)
amount = cost("a")
doubled = [amount]
doubled[0].upper()
Cart().total().upper()
sized: Sized = Cart()
class Big(Cart):
    def total(self) -> str: return ""
"""


def errors_by_function(output):
    found = {}
    for line in output.splitlines():
        if heading := re.search(r'(?:from|on|to) "([\w.]+)", which', line):
            errors = found[heading[1]] = []
        elif place := re.search(r"(\w+\.py:\d+): ", line):
            errors.append(place[1])
    return found


def test_errors_are_tied_to_their_causes_across_a_renamed_folder(project):
    project.write("old/__init__.py", "")
    project.write("old/shop.py", SHOP)
    project.write("old/caller.py", CALLER.replace("app.", "old."))
    project.commit()
    (project.folder / "old").rename(project.folder / "app")
    shop = re.sub(r" *@(timed|precise)\n", "", SHOP).replace("    @property\n", "", 1)
    project.write("app/shop.py", shop)
    project.write("app/caller.py", f"# a new line\n{CALLER}Order().total().upper()\n")
    before = project.snapshot()
    run = project.lint("diff", "HEAD", cwd=".")
    assert (run.status, project.snapshot()) == (1, before)
    assert errors_by_function(run.out) == {
        "price": ["caller.py:5", "caller.py:8"],
        "Cart.total": ["caller.py:9", "caller.py:12"],
        "Cart.size": ["caller.py:10"],
    }


def test_it_agrees_with_the_plugin_and_needs_no_baseline(project):
    project.load("changes", "before")
    project.commit()
    project.load("changes", "after")
    run = project.lint("diff", "HEAD")
    headings = re.findall(r"^(\w+\.py):(\d+):(.*)", run.out, re.M)
    regressions = {(path, int(line)) for path, line, text in headings if "not a reg" not in text}
    assert run.status == 1
    assert regressions == {(path, line) for path, line, *_ in project.expected()}


def test_an_improvement_is_listed_and_is_no_regression(project):
    project.write("src/a.py", ERASING)
    project.write("src/other.py", ERASING)
    project.commit()
    project.replace("src/a.py", "(function): ...", "(function: T) -> T: return function")
    project.replace(
        "src/a.py", "def erase", "from typing import TypeVar\nT = TypeVar('T')\ndef erase"
    )
    project.replace("src/other.py", "@erase\n", "")
    run = project.lint("diff", "HEAD", "a.py", cwd="src")
    assert run.status == 0
    assert '"a.erase" was made more precise on "work"' in run.out
    assert "other.py" not in run.out


def test_a_revision_that_cannot_be_had_says_why(project, tmp_path):
    def failure(revision, **options):
        run = project.lint("diff", revision, **options)
        assert run.status == 2
        return run.err

    project.write("a.py", "")
    assert "not in a git repository" in failure("HEAD")
    project.commit()
    project.write("a.py", "x = 1\n")
    project.commit()
    assert "unknown revision `nope`: git has no such commit" in failure("nope")
    project.git("clone", "-q", "--depth=1", project.folder.as_uri(), str(tmp_path / "shallow"))
    assert "shallow clone" in failure("HEAD~1", cwd=tmp_path / "shallow")
