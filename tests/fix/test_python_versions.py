"""The Python that a project is taken to need, and whether it has typing_extensions."""

import pytest

from paramspec_lint.project.backport import backport_problem
from paramspec_lint.project.python_versions import oldest_python


def requires(text, more=""):
    return {"pyproject.toml": f'[project]\nrequires-python = "{text}"\n{more}'}


def tool(name, text):
    return {"pyproject.toml": f"[tool.{name}]\n{text}\n"}


def poetry(text):
    return tool("poetry.dependencies", f'python = "{text}"')


def script(text):
    return {"setup.py": f"raise SystemExit('never run')\n{text}\n"}


def depends(*requirements, python=">=3.8"):
    return requires(python, f"dependencies = {list(requirements)}")


@pytest.mark.parametrize(
    ("files", "minor"),
    [
        ({}, 10),
        (requires("<4, >= 3.12"), 12),
        (requires(">3.9.1,<3.9.3"), 9),
        (requires(">3.11"), 11),
        (requires(">=2.7,!=3.0.*"), 8),
        (requires("3.11 or so"), 8),
        ({"pyproject.toml": "[project]\nrequires-python = 3.11"}, 8),
        ({"pyproject.toml": '[project]\ndynamic = ["requires-python"]'}, 8),
        (poetry("<4.0,>=3.9"), 9),
        (poetry("^3.11 || ^3.8"), 8),
        (poetry("~2.7 | ~3.9.2"), 9),
        (poetry(">= 3.11 < 4"), 11),
        (poetry("3.12.*"), 12),
        (poetry("*"), 8),
        (poetry("^3.12 || latest"), 8),
        ({"setup.cfg": "[options]\npython_requires =\n  >=3.11\n"}, 11),
        ({"setup.cfg": "[metadata]\npython-requires = >=3.9\n"}, 9),
        ({"setup.cfg": "python_requires = >=3.11\n"}, 8),
        (script('# python_requires=">=3.12"\nsetup(python_requires=">=3.9")'), 9),
        (script('OLDEST = ">=3.11"\nsetup(python_requires=OLDEST)'), 11),
        (script('V = ">=3.11"\nif x: V = ">=3.9"\nsetup(python_requires=V)'), 8),
        (script('setup(python_requires=f">={OLDEST}")'), 8),
        (script('setup(python_requires=">={}.{}".format(3, 9))'), 8),
        (script('setup(python_requires=">=3.1" + "1" if x else ">=3.9")'), 8),
        (script('setup(**{"python_requires": ">=3.11"})'), 11),
        (script('options["python_requires"] = ">=3.9"'), 9),
        (script("setup(**about.OPTIONS)"), 8),
        (script('print "x"\nsetup(python_requires=">=3.11")'), 8),
        (tool("ruff", 'target-version = "py39"'), 9),
        ({"ruff.toml": 'target-version = "py312"'}, 12),
        ({".ruff.toml": 'extend = "ci/b.toml"', "ci/b.toml": 'target-version = "py37"'}, 8),
        ({"ruff.toml": 'extend = "ruff.toml"\n[per-file-target-version]\n"a" = "py312"'}, 10),
        (tool("black", 'target-version = ["py311", "py39", "py310"]'), 9),
        (requires(">=3.12", '[tool.black]\ntarget_version = ["py39"]'), 9),
        ({**requires(">=3.9"), "ruff.toml": 'target-version = "py312"'}, 9),
        (script('setup(classifiers=["Programming Language :: Python :: 3.9"])'), 9),
        (tool("mypy", 'python_version = "3.9"'), 9),
        ({"ty.toml": '[environment]\npython-version = "3.9"'}, 9),
        ({"pyrefly.toml": 'python-version = "3.8.10"'}, 8),
        ({".python-version": "3.13\n"}, 10),
        (
            {"environment.yml": "dependencies:\r\n  - python-dateutil=2.8\r\n  - python=3.9.7\r\n"},
            9,
        ),
        ({"environment.yaml": "dependencies:\n- conda-forge::python >=3.8,<3.12\n"}, 8),
        ({".venv/pyvenv.cfg": "home = /x\nversion_info = 3.9.18.final.0\n"}, 9),
        ({"env/pyvenv.cfg": "version = 3.8.18\n"}, 8),
        ({**requires(">=3.11"), ".python-version": "3.9.18\n"}, 11),
    ],
)
def test_the_oldest_python(project, files, minor):
    project.write(files)
    assert oldest_python(str(project.folder)) == (3, minor)


def test_the_nearest_requirement_ends_the_search(project):
    project.write({**requires(">=3.9"), "tools/ruff.toml": 'target-version = "py312"'})
    project.write({"app/pyproject.toml": '[project]\nrequires-python = ">=3.12"'})
    assert oldest_python(str(project.folder / "tools")) == (3, 9)
    assert oldest_python(str(project.folder / "app")) == (3, 12)


LOCK = '[[package]]\nname = "typing-extensions"\nversion = "3.7.4.3"\n'


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (depends("typing_extensions"), None),
        (depends("Typing.Extensions>=3.7,<4"), None),
        (depends("typing-extensions>4.1,<4.2"), None),
        (depends("typing-extensions==3.7.4.3"), "pyproject.toml pins"),
        (depends("typing-extensions<3.10"), "too old"),
        (depends("typing-extensions; python_version<'3.8'"), "on Python 3.8"),
        (depends("typing-extensions; python_version<'3.10'"), "on Python 3.10"),
        (depends("typing-extensions; python_version<'3.10'", python=">=3.8,<3.10"), None),
        (depends("typing-extensions<3.8; python_version<'3.7'", "typing-extensions"), None),
        (depends("types-typing-extensions"), "does not declare"),
        ({**depends("typing-extensions"), "poetry.lock": LOCK}, "poetry.lock pins"),
        ({"requirements.txt": "# typing_extensions\n"}, "does not declare"),
        (
            {
                "requirements.txt": "-r more/base.txt\n-r requirements.txt\n",
                "more/base.txt": "typing_extensions==3.7.4.3 \\\r\n  --hash=sha256:0\r\n",
            },
            "base.txt pins",
        ),
        (tool("poetry.dependencies", 'typing-extensions = "^3.7.4"'), None),
        (tool("poetry.dependencies", 'typing-extensions = "~3.7.4"'), "too old"),
        (tool("poetry.dependencies", 'typing-extensions = {python = "<3.8"}'), "on Python 3.8"),
        ({"setup.cfg": "[options]\ninstall_requires =\n  a\n  typing_extensions<3.8"}, "too old"),
        (script("setup(install_requires=['typing_extensions==3.7.4.3'])"), "setup.py pins"),
        ({"environment.yml": "dependencies:\n  - typing_extensions=4.1\n"}, None),
        ({"environment.yml": "dependencies:\n  - typing_extensions=3.7\n"}, "too old"),
        ({"Pipfile": '[packages]\ntyping-extensions = "*"\n'}, None),
        (script("setup(extras_require={'dev': ['typing_extensions']})"), "does not declare"),
    ],
)
def test_problems_with_typing_extensions(project, files, problem):
    project.write(files)
    found = backport_problem(str(project.folder), (3, 8))
    assert problem in found if problem else found is None
