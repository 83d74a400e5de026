import json
import shlex

import pytest

from workflows.workspace import DECORATOR


def report(workspace, *arguments):
    run = workspace.lint("report", "--output-format", "json", *arguments)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_decorators_are_ranked_and_the_promised_functions_come_back(workspace):
    files = workspace.load("ranking").snapshot()
    before = report(workspace)
    assert workspace.snapshot() == files
    assert (before["decorated"], before["kept"], before["percent_kept"]) == (10, 2, 20.0)
    fields = ("name", "erases", "regained_alone", "fixable", "path", "line")
    assert [tuple(row[field] for field in fields) for row in before["decorators"]] == [
        ("app.decorators.logged", 4, 3, "yes", "app/decorators.py", 11),
        ("app.clock.timed", 2, 1, "yes", "app/clock.py", 3),
        ("absent.task", 1, 1, "no", None, None),
        ("app.decorators.replaced", 1, 1, "by hand", "app/decorators.py", 29),
        ("functools.lru_cache", 1, 1, "no", None, None),
    ]
    logged, timed = (row["command"] for row in before["decorators"][:2])
    assert timed == "paramspec-fix --verify --only timer app/decorators.py"
    assert "Fixed 1 site" in workspace.fix(*shlex.split(logged)[1:]).stdout
    assert report(workspace)["kept"] == before["kept"] + 3


def test_text_and_a_share_that_is_too_low(workspace):
    run = workspace.load("ranking").lint("report", "--top", "1", "--fail-under", "20.1")
    assert run.returncode == 1
    assert run.stderr.endswith("\n20.0% is under the required 20.1%.\n")
    assert run.stdout.splitlines()[:7] == [
        "2 of 10 decorated functions keep their type (20.0%).",
        "",
        "erases  alone                        decorator",
        "     4      3  ███████████████░░░░░  app.decorators.logged",
        "               app/decorators.py:11, fixable",
        "               $ paramspec-fix --verify --only decorators.logged app/decorators.py",
        "               ... and 4 more",
    ]


def test_markdown_and_a_share_that_is_just_enough(workspace):
    run = workspace.load("ranking").lint("report", "--format", "markdown", "--fail-under", "20")
    assert run.returncode == 0
    rows = [line for line in run.stdout.splitlines() if line.startswith("|")]
    assert len(rows) == 7
    assert {row.count("|") for row in rows} == {8}
    assert rows[2].startswith("| `app.decorators.logged` | 4 | 3 | ")


def test_paths_choose_the_functions(workspace):
    found = report(workspace.load("ranking"), "app/clean.py", "--fail-under", "100")
    assert (found["decorated"], found["kept"], found["decorators"]) == (1, 1, [])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["broken.py"], "mypy could not finish: broken.py:1"),
        (["absent.py"], "absent.py: no such file"),
        (["--fail-under", "nan"], "no percentage"),
    ],
)
def test_bad_input(workspace, arguments, said):
    workspace.write("broken.py", "def (:\n")
    run = workspace.lint("report", *arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert said in run.stderr


def test_a_comment_or_a_setting_is_given_as_the_reason_why_a_decorator_stays(workspace):
    names = ("above", "inside", "wrong_rule")
    source = "".join(DECORATOR.format(name=name) for name in names)
    source = source.replace(
        "\ndef above", "x = 1\n# paramspec: ignore needs <b>Any</b> | *\ndef above"
    )
    source = source.replace(
        "inside(fn):\n    def wrapper(*args, **kwargs):",
        "inside(fn):\n    def wrapper(*args, **kwargs):  # paramspec: ignore",
    ).replace("wrong_rule(fn):", "wrong_rule(fn):  # paramspec: ignore[false-paramspec]")
    use = "@{0}\ndef by_{0}(x: int) -> None: ...\n"
    workspace.write("a.py", source + "".join(map(use.format, names)))
    workspace.write("b.py", DECORATOR.format(name="off") + use.format("off"))
    workspace.write("pyproject.toml", '[tool.paramspec-lint.per-file-ignores]\n"b.py" = ["ALL"]\n')
    reasons = {row["name"]: row["reason"] for row in report(workspace)["decorators"]}
    assert reasons == {
        "a.above": "the `# paramspec: ignore` comment on line 2 keeps it: needs <b>Any</b> | *",
        "a.inside": "the `# paramspec: ignore` comment on line 9 keeps it",
        "a.wrong_rule": None,
        "b.off": "the rule `decorator-loses-types` is turned off for it",
    }
    assert r"needs \<b>Any\</b> \| \* |" in workspace.lint("report", "--format=markdown").stdout


def test_skipped_imports_are_explained_once_and_grouped_by_definition(workspace):
    route = "@{0}.get('/')\ndef by_{0}(x: int) -> int: return x\n"
    workspace.write("mypy.ini", "[mypy]\nfollow_imports = skip\nfiles = a.py, b.py\n")
    workspace.write("web.py", "class Router:\n    def get(self, path): ...\n")
    routers = "from web import Router\nclass Own(Router): ...\none, two = Router(), Own()\n"
    workspace.write("a.py", routers + route.format("one"))
    workspace.write("b.py", "from a import one, two\n" + route.format("one") + route.format("two"))
    [row] = report(workspace)["decorators"]
    assert (row["name"], row["erases"]) == ("web.Router.get", 3)
    run = workspace.lint("report")
    assert (run.stdout + run.stderr).count("follow_imports") == 1
    assert "install" not in run.stdout + run.stderr


def test_a_variable_that_holds_another_packages_decorator_is_not_the_projects(workspace):
    source = "import absent\nslow = absent.mark(1)\n@slow\ndef one(size: int) -> int: ...\n"
    workspace.write("a.py", source)
    (row,) = report(workspace, "a.py")["decorators"]
    assert (row["name"], row["path"], row["fixable"]) == ("a.slow", None, "no")
