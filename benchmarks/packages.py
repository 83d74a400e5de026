"""Download pinned packages for the benchmarks, and hand out scratch copies of their sources."""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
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
ALL_PINS = {
    **PINS,
    "scipy": "scipy==1.17.1",
    "numpy": "numpy==2.2.1",
    "pandas": "pandas==2.2.3",
    "sympy": "sympy==1.13.3",
    "mpmath": "mpmath==1.3.0",
    "networkx": "networkx==3.4.2",
    "matplotlib": "matplotlib==3.10.0",
    "sklearn": "scikit-learn==1.6.1",
    "skimage": "scikit-image==0.25.0",
    "astropy": "astropy==7.0.0",
    "xarray": "xarray==2024.11.0",
    "dask": "dask==2024.12.1",
    "pint": "pint==0.24.4",
    "nltk": "nltk==3.9.1",
    "joblib": "joblib==1.4.2",
    "sqlalchemy": "sqlalchemy==2.0.36",
    "twisted": "twisted==24.11.0",
    "tornado": "tornado==6.4.2",
    "scrapy": "scrapy==2.12.0",
    "cherrypy": "cherrypy==18.10.0",
    "fabric": "fabric==3.2.2",
    "paramiko": "paramiko==3.5.0",
    "pymongo": "pymongo==4.10.1",
    "redis": "redis==5.2.1",
    "botocore": "botocore==1.35.90",
    "IPython": "ipython==8.31.0",
    "funcy": "funcy==2.0",
    "boltons": "boltons==24.1.0",
    "jinja2": "jinja2==3.1.4",
    "flask": "flask==3.1.0",
    "streamlit": "streamlit==1.41.1",
    "polars": "polars==1.17.1",
    "huggingface_hub": "huggingface-hub==0.26.5",
    "optuna": "optuna==4.1.0",
    "transformers": "transformers==5.27.1",
    "discord": "discord.py==2.4.0",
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


def environment(name: str, pins: Iterable[str]) -> Path:
    """The Python of an environment that holds these packages and their dependencies, made once."""
    folder = DOWNLOADS / f"environment-{name}-{sys.implementation.cache_tag}"
    python, marker = folder / "bin" / "python", folder / "installed"
    wanted = sorted(pins)
    if not marker.exists() or marker.read_text().split() != wanted:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        install = ["--python", python, "install", "-q", "--no-compile", "--prefer-binary"]
        subprocess.run([sys.executable, "-m", "pip", *install, *wanted], check=True)
        marker.write_text("\n".join(wanted))
    return python


def command_line(description: str, defaults: list[str], listing: str = "") -> argparse.Namespace:
    """The `packages` to measure, and `list` if `listing` says what that flag prints."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("packages", nargs="*", default=defaults, help=", ".join(defaults))
    if listing:
        parser.add_argument("--list", action="store_true", help=listing)
    arguments = parser.parse_args()
    for name in sorted(set(arguments.packages) - set(ALL_PINS)):
        parser.error(f"no version of {name} is pinned in packages.py")
    return arguments


def print_heading(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: object) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("|", " | ".join(text.replace("|", r"\|") for text in texts), "|", flush=True)


def print_shares(
    arguments: argparse.Namespace,
    measure: Callable[[str], tuple[int, int, Counter]],
    titles: tuple[str, str],
    titles_of_misses: tuple[str, ...],
) -> float:
    """Returns the share over all packages. `measure` gives a whole, its part and the misses."""
    print_heading("Package", *titles, "Share")
    wholes, parts, misses = 0, 0, Counter()
    for package in arguments.packages:
        whole, part, missed = measure(package)
        print_row(ALL_PINS[package], whole, part, f"{part / whole:.1%}" if whole else "")
        wholes, parts, misses = wholes + whole, parts + part, misses + missed
    share = parts / max(1, wholes)
    print_row("All", wholes, parts, f"{share:.1%}")
    if arguments.list:
        print()
        print_heading("Functions", *titles_of_misses)
        for (name, *rest), size in misses.most_common():
            print_row(size, f"`{name}`", *rest)
    return share


def census(folder: Path, package: str, *flags: str) -> dict:
    """What `mypy_census.py` makes of a package."""
    command = [sys.executable, Path(__file__).with_name("mypy_census.py"), package, *flags]
    finished = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    return json.loads(finished.stdout)


def findings_after_a_fix(folder: Path, package: str) -> dict[str, dict]:
    """Fix a package, and return what `check` then reports, by full dotted name."""
    subprocess.run([tool("paramspec-fix"), "--quiet", package], cwd=folder, check=True)
    command = [tool("paramspec-lint"), "check", "--output-format=json", package]
    finished = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE)
    if finished.returncode > 1:
        finished.check_returncode()
    found = json.loads(finished.stdout)
    return {f"{module_name(each['path'])}.{each['name']}": each for each in found if each["name"]}


def module_name(path: str | Path) -> str:
    return ".".join(Path(path).with_suffix("").parts).removesuffix(".__init__")


def finding_on(eraser: dict, findings: dict[str, dict]) -> dict | None:
    """The finding that names one of the census's erasers, or a function that is part of it."""
    for name, finding in findings.items():
        for definition, is_class in eraser["definitions"]:
            part = name.removeprefix(f"{definition}.")
            if name == definition or (part != name and (part.startswith("__") or not is_class)):
                return finding
    return None
