import json

import pytest

from plugin.projects import ERASING


@pytest.mark.newest_only
def test_github_and_sarif_paths_start_at_the_root(project):
    project.write("service/a.py", ERASING + "work(1).missing\n")
    project.commit()
    project.replace("service/a.py", "@erase\n", "")

    def output(name):
        return project.lint("diff", "HEAD", "--output-format", name, cwd="service").out

    github = output("github")
    assert github.startswith("::error file=service/a.py,line=3,")
    assert "%0Aservice/a.py:5: " in github
    (run,) = json.loads(output("sarif"))["runs"]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "service/a.py"
    assert run["tool"]["driver"]["rules"][0]["help"]["text"]


@pytest.mark.newest_only
def test_markdown_has_the_shares_the_gains_and_the_regressions(project):
    mended = "from typing import TypeVar\nT = TypeVar('T')\ndef erase(function: T) -> T: ...\n"
    name = "<img src=x>|`all`.py"
    project.write("gain.py", ERASING.replace("work", "__gain__"))
    project.write(name, ERASING + "work(1).missing\n")
    project.commit()
    project.replace("gain.py", "def erase(function): ...\n", mended)
    project.replace(name, "@erase\n", "")
    run = project.lint("diff", "HEAD", "--output-format", "markdown")
    assert run.status == 1
    heading, _, shares, *_ = run.out.splitlines()
    assert heading.endswith("0.0% → 100.0%")
    assert shares == "0 of 2 at `HEAD`, and 1 of 1 now."
    regressions, gains = run.out.split("#### Regressions (1)")[1].split("#### Gains (1)")
    assert r"| `work` | `` <img src=x>\|`all`.py:3 `` | " in regressions
    assert '- `` <img src=x>|`all`.py:5 ``: `"str" has no attribute "missing"' in regressions
    assert "was made more precise on `__gain__`, which changes its type from `Any`" in gains
