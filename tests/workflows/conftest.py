import pytest

from workflows.workspace import Workspace


@pytest.fixture(scope="session")
def mypy_caches(tmp_path_factory):
    """Shared, since the standard library is most of the time of a small run."""
    return tmp_path_factory.mktemp("caches")


@pytest.fixture
def workspace(tmp_path, mypy_caches):
    return Workspace(tmp_path, mypy_caches)
