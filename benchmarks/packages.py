"""Download pinned packages for the benchmarks, and hand out scratch copies of their sources."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

DOWNLOADS = Path(
    os.environ.get("PARAMSPEC_BENCHMARK_DOWNLOADS", Path.home() / ".cache/paramspec-benchmarks")
)
# By the name of the folder that each one installs.
PINS = {
    "torch": "torch==2.4.1",
    "django": "django==5.1.4",
    "celery": "celery==5.4.0",
    "sentry_sdk": "sentry-sdk==2.19.2",
    "homeassistant": "homeassistant==2021.12.10",
}
# torch's wheel for this platform is its smallest, and the Python files are the same.
WHEEL_TAGS = ["--platform", "macosx_11_0_arm64", "--python-version", "3.11"]


def sources(pin: str) -> Path:
    """The folder that holds the Python files of a wheel, downloaded once."""
    folder = DOWNLOADS / pin.replace("==", "-")
    if not folder.exists():
        DOWNLOADS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DOWNLOADS) as scratch:
            download = ["pip", "download", "-q", "--no-deps", "--only-binary=:all:", *WHEEL_TAGS]
            subprocess.run([sys.executable, "-m", *download, "-d", scratch, pin], check=True)
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                wanted = [n for n in wheel.namelist() if n.endswith((".py", ".pyi", "py.typed"))]
                wheel.extractall(Path(scratch, "files"), wanted)
            Path(scratch, "files").rename(folder)
    return folder


@contextlib.contextmanager
def scratch_copy(pin: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(shutil.copytree(sources(pin), Path(scratch, "project")))


def tool(name: str) -> str:
    """A command that is installed beside the running Python."""
    return str(Path(sys.executable).with_name(name))
