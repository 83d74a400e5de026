"""Print each dependency in pyproject.toml, pinned to its lower bound. Needs Python 3.11."""

import re
import sys
from pathlib import Path

import tomllib

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    # Without spaces, so that a shell takes each line for one word.
    pin, count = re.subn(r"^([^;]*)>=", r"\1==", requirement.replace(" ", ""))
    if not count:
        sys.exit(f"pyproject.toml: `{requirement}` has no lower bound")
    print(pin)
