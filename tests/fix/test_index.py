"""What one module does decides another's rewrite, whatever the cache holds."""

import json

import pytest

from fix.helpers import PLAIN

pytestmark = pytest.mark.newest_only

MARK = "def marked(item):\n    item.priority = 1\n    return item\n"
USER = "from {} import {}\n\n\n@{}\ndef run(): ...\n"
CLASS = """
class Job:
    def __init__(self, fn):
        self.fn = fn

    def __call__(self, *args, **kwargs):
        return self.fn(*args, **kwargs)
"""
SUBCLASS = "from .a import Job\n\n\nclass Slow(Job):\n    def __call__(self): ...\n"
CHANGES = {
    "an application": (MARK.replace("marked", "urgent"), USER.format(".a", "urgent", "urgent")),
    "an attribute's use": (PLAIN, USER.format(".a", "logged", "logged") + "print(run.calls)\n"),
    "a subclass": (CLASS, SUBCLASS),
    "a star import": (PLAIN, "Callable = 1\nfrom .a import *\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_elsewhere_reaches_a_cached_file(project, change):
    source, other = CHANGES[change]
    project.write({"shop/__init__.py": "", "shop/a.py": source, "shop/b.py": ""})

    def diff(*flags):
        return project.fix("--diff", *flags, "shop/a.py").stdout

    alone = diff()
    project.write({"shop/b.py": other})
    assert diff() == diff("--no-cache") != alone
    (project.folder / "shop/b.py").unlink()
    assert diff() == alone


def test_counts_functions_through_aliases_re_exports_and_star_imports(project):
    project.write(
        {
            "shop/__init__.py": "from .a import *\n",
            "shop/a.py": PLAIN,
            "shop/b.py": "from . import logged\n\ntraced = logged\n",
            "shop/c.py": USER.format(".b", "traced as seen", "seen"),
            "shop/d.py": "import shop\n\n\n@shop.logged\ndef run(): ...\n",
            "shop/namesake.py": USER.format("elsewhere", "logged", "logged"),
            "shop/broken.py": "@logged\ndef (",
        }
    )
    result = project.check("--output-format=json", "shop/a.py")
    assert [(f["name"], f["affected"]) for f in json.loads(result.stdout)] == [("logged", 2)]
    assert result.stderr == ""


def test_installed_code_is_read_again_when_it_changes(project, tmp_path):
    library = tmp_path / "installed" / "library.py"
    library.parent.mkdir()
    library.write_text(PLAIN)
    own = "import library\n\n\ndef mine(fn):\n    return library.logged(fn)\n"
    project.write({"a.py": own + "\n\n@mine\ndef run(): ...\n"})

    def output():
        result = project.fix("--diff", env={"PYTHONPATH": str(library.parent)})
        return result.stdout + result.stderr

    assert "-> Callable[_P, _R]:" in output()
    library.write_text(PLAIN.replace("return fn(*args, **kwargs)", "fn(*args, **kwargs)"))
    assert "-> Callable[_P, None]:" in output()
    library.unlink()
    assert "is from `library`, whose code was not found" in output()
    assert list(library.parent.iterdir()) == []


def test_a_long_chain_of_star_imports_is_followed(project):
    links = {f"shop/m{n + 1}.py": f"from .m{n} import *\n" for n in range(1200)}
    last = {"shop/last.py": "from .m1200 import *\n\ncast = 1\n\n\n@marked\ndef run(): ...\n"}
    project.write({"shop/__init__.py": "", "shop/m0.py": MARK, **links, **last})
    assert project.fix("shop/m0.py").returncode == 0
    assert "typing.cast(" in project.read("shop/m0.py")
