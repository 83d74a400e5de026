import pytest

from fix.helpers import run, write


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        write(self.folder, files)

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def fix(self, *words, **options):
        return run(self.folder, "paramspec-fix", *words, **options)

    def check(self, *words, **options):
        return run(self.folder, "paramspec-lint", "check", *words, **options)

    def files(self):
        found = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return sorted(
            str(path)
            for path in found
            if not path.parts[0].startswith((".git", ".paramspec_cache"))
        )


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    # Marks the top, so that no settings from above the test's folder are found.
    (folder / ".hg").mkdir(parents=True)
    return Project(folder)
