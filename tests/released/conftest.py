"""What a program written against a release may rely on. Additions pass, and wording is free.

The tests use only the installed commands and the public names, so any release can run them.
"""

import shutil

import pytest

from released.shop import FIXTURE, Shop


@pytest.fixture(scope="session")
def mypy_caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    return {
        "MYPY_CACHE_DIR": str(folder / "mypy"),
        "PARAMSPEC_LINT_MYPY_CACHE": str(folder / "commands"),
    }


@pytest.fixture
def shop(tmp_path, mypy_caches):
    # A plain copy has new times, so that mypy's shared cache cannot mistake a file for another.
    folder = shutil.copytree(FIXTURE, tmp_path / "project", copy_function=shutil.copy)
    made = Shop(folder, mypy_caches)
    made.git("init", "-q")
    return made
