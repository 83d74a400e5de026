from plugin.projects import BASELINE, ERASING

C_LOCALE = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
CONFLICT = "<<<<<<< ours\n# paramspec-lint baseline, format 1\n=======\n>>>>>>> theirs\n"


def test_check_and_updates_of_some_paths(project):
    project.write_config()
    project.write("a.py", "import b\n" + ERASING)
    project.write("b.py", ERASING)
    project.write("c.py", ERASING)
    assert "+ b.py: work: @b.erase gives Any" in project.baseline().out
    project.write("a.py", "import b\n\n\n# moved down\n" + ERASING)
    assert project.lint("baseline", "--check").status == 0
    project.replace("a.py", "@erase\n", "")
    project.replace("b.py", "@erase\n", "")
    (project.folder / "c.py").unlink()
    before = project.snapshot()
    check = project.lint("baseline", "--check")
    assert (check.status, project.snapshot()) == (1, before)
    assert "0 added, 0 changed, 3 removed" in check.out
    assert project.baseline("a.py").out.startswith("- a.py: work")
    assert project.entries() == [("b.py", "work"), ("c.py", "work")]


def test_nothing_is_lost_when_mypy_cannot_finish_or_the_file_is_damaged(project):
    project.write("a.py", "def broken(:\n")
    project.write(BASELINE, CONFLICT)
    before = project.snapshot()
    run = project.lint("baseline")
    assert (run.status, project.snapshot()) == (2, before)
    assert "\nerror: mypy could not finish: a.py:1: " in run.err
    project.write("a.py", ERASING)
    run = project.lint("baseline")
    assert (run.status, project.read(BASELINE)) == (2, CONFLICT)
    assert f"\nerror: {BASELINE}:1: the baseline has merge conflict markers" in run.err


def test_entries_of_another_platform_stay(project):
    branch = "import sys\nif sys.platform == 'win32':\n    " + ERASING.replace("\n", "\n    ")
    project.write("a.py", branch)
    project.baseline("--mypy", "mypy --platform win32")
    assert '"work"' in project.read(BASELINE)
    assert project.lint("baseline", "--check").status == 0


def test_non_ascii_names_in_a_c_locale_from_another_folder(project):
    project.write("setup.cfg", "[mypy]\nplugins = paramspec_lint.mypy_plugin\n")
    project.write("données/a.py", ERASING.replace("work", "größe"))
    project.baseline(".", cwd="données", **C_LOCALE)
    assert '{"file": "données/a.py", "function": "größe"' in project.read(BASELINE)
    project.replace("données/a.py", "@erase\n", "")
    assert project.mypy("données").codes == ["decorator-removed"]
    assert project.mypy("a.py", cwd="données", **C_LOCALE).codes == ["decorator-removed"]
