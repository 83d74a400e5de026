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
