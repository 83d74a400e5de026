"""Seeded edits of a package that no guard should object to, and regressions that it must."""

import ast
import random
import re
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

from packages import tool

# A comment on a decorator lets the benchmark find a function without asking the guard.
MARK = "  # accepted"
TOUCHED = f"{MARK}, touched"
WORDS = ["fetch", "apply", "resolve", "handle", "build", "collect", "prepare", "load", "track"]


@dataclass
class Accepted:
    """An annotated function whose erasure the baseline accepts."""

    path: Path
    node: ast.FunctionDef | ast.AsyncFunctionDef
    owner: str | None
    lines: list[str]

    @property
    def span(self) -> slice:
        return slice(self.node.decorator_list[0].lineno - 1, self.node.end_lineno)

    @property
    def text(self) -> str:
        return "".join(self.lines[self.span])

    def replace(self, text: str) -> None:
        self.path.write_text(
            "".join([*self.lines[: self.span.start], text, *self.lines[self.span.stop :]])
        )


def decorated_in(path: Path) -> list[Accepted]:
    """The functions and methods with one decorator and a plainly known result."""
    text = path.read_text()
    lines, module = text.splitlines(keepends=True), ast.parse(text)
    classes = [(each.name, each.body) for each in module.body if isinstance(each, ast.ClassDef)]
    return [
        Accepted(path, node, owner, lines)
        for owner, body in [(None, module.body), *classes]
        for node in body
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        and len(node.decorator_list) == 1
        and isinstance(node.decorator_list[0], ast.Name)
        and node.returns
        and re.match(r"(None|bool|str|int|dict|list|set)\b", ast.unparse(node.returns))
    ]


class Changes:
    def __init__(self, package: Path, seed: int) -> None:
        self.package, self.random = package, random.Random(seed)
        self.avoid: set[Path] = set()
        """The files that another branch has changed."""
        self.followed = 0
        """How many times an accepted erasure got another name or file."""
        self._names = 0

    def files(self) -> list[Path]:
        return sorted(set(self.package.rglob("*.py")) - self.avoid)

    def pick(self, wanted=lambda function: True) -> Accepted:
        """Half of the time one that was changed before, so that changes pile up."""
        files = [path for path in self.files() if MARK in path.read_text()]
        found = [f for path in files for f in decorated_in(path) if MARK in f.text and wanted(f)]
        again = [function for function in found if TOUCHED in function.text]
        return self.random.choice(again if again and self.random.random() < 0.5 else found)

    def new_name(self) -> str:
        self._names += 1
        return "_".join(self.random.sample(WORDS, 2)) + str(self._names)

    # Changes of one module, which two branches can make side by side.

    def rename_function(self) -> None:
        self._rename(self.pick())

    def rename_and_edit_body(self) -> None:
        function = self.pick()
        self._add_statement(function)
        self._rename(self._again(function))

    def rename_and_add_parameter(self) -> None:
        function = self.pick(lambda each: not each.node.args.kwarg)
        star = "" if function.node.args.vararg or function.node.args.kwonlyargs else "*, "
        parameter = f", {star}{self.new_name()}: bool = False) ->"
        text = re.sub(r",?\s*\) ->", parameter, function.text, count=1)
        function.replace(text.replace("(, ", "(", 1))
        self._rename(self._again(function))

    def edit_body(self) -> None:
        self._add_statement(self.pick())

    def delete_function(self) -> None:
        function = self.pick()
        function.replace(" " * function.node.col_offset + "pass\n")

    def add_module(self) -> None:
        name = self.new_name()
        text = f"class Meter:\n    @property\n    def {name}(self) -> int:\n        return 0\n"
        (self.package / f"{name}.py").write_text(text)

    def reformat(self) -> None:
        command = [tool("ruff"), "format", "-q", "--no-cache", "--line-length=60"]
        subprocess.run([*command, self.pick().path], check=True)

    # Changes that reach other modules.

    def rename_class(self) -> None:
        function = self.pick(lambda each: each.owner)
        siblings = [each for each in decorated_in(function.path) if each.owner == function.owner]
        self._touch(function)
        self.followed += sum(MARK in each.text for each in siblings)
        self._substitute(rf"\b{function.owner}\b", self.new_name().title().replace("_", ""))

    def rename_decorator(self) -> None:
        self._substitute(rf"\b{self.pick().node.decorator_list[0].id}\b", self.new_name())

    def rename_file(self) -> None:
        self._move_file(self.package)

    def move_file_to_a_new_package(self) -> None:
        folder = self.package / self.new_name()
        self._move_file(folder)
        (folder / "__init__.py").touch()

    def move_function(self) -> None:
        function = self.pick(lambda each: not each.owner)
        name, decorator = function.node.name, function.node.decorator_list[0].id
        target = self.random.choice(
            [path for path in self.files() if f"def {name}(" not in path.read_text()]
        )
        imports = f"from {self._module(function.path)} import {decorator}"
        target.write_text(f"{target.read_text()}\n\n{imports}\n\n\n{_touched(function.text)}")
        function.replace(f"from {self._module(target)} import {name}\n")
        self.followed += 1

    # Regressions. Each gives the file, the error code, and the names that may be blamed.

    def remove_decorator(self) -> tuple[Path, str, set[str]]:
        function = self.pick(lambda each: TOUCHED in each.text)
        function.replace(function.text.partition("\n")[2])
        return function.path, "decorator-removed", {function.node.name}

    def copy_function(self) -> tuple[Path, str, set[str]]:
        function, name = self.pick(lambda each: TOUCHED in each.text), self.new_name()
        copy = function.text.replace(f"def {function.node.name}(", f"def {name}(")
        function.replace(f"{function.text}\n{copy}")
        # If the original was renamed since the last update, nothing tells the two apart.
        return function.path, "decorator-erases-type", {name, function.node.name}

    def replace_by_a_new_erasure(self) -> tuple[Path, str, set[str]]:
        function, name = self.pick(), self.new_name()
        decorator, first = function.node.decorator_list[0].id, "self, " if function.owner else ""
        text = f"@{decorator}\ndef {name}({first}path: bytes) -> float:\n    return len(path) / 2\n"
        function.replace(textwrap.indent(text, " " * function.node.col_offset))
        return function.path, "decorator-erases-type", {name}

    def _again(self, function: Accepted) -> Accepted:
        line = function.span.start
        return next(each for each in decorated_in(function.path) if each.span.start == line)

    def _touch(self, function: Accepted) -> None:
        function.replace(_touched(function.text))

    def _rename(self, function: Accepted) -> None:
        old, new = function.node.name, self.new_name()
        function.replace(_touched(function.text).replace(f"def {old}(", f"def {new}(", 1))
        callers = re.sub(rf"(?<!def )\b{old}\(", f"{new}(", function.path.read_text())
        function.path.write_text(callers)
        self.followed += 1

    def _add_statement(self, function: Accepted) -> None:
        last = function.node.body[-1]
        line = " " * last.col_offset + f'_LOGGER.debug("{self.new_name()} is done")\n'
        lines = function.lines[function.span]
        lines.insert(last.lineno - 1 - function.span.start, line)
        function.replace("".join(lines))

    def _move_file(self, folder: Path) -> None:
        function = self.pick(lambda each: each.path.name != "__init__.py")
        self._touch(function)
        old, new = function.path, folder / f"{self.new_name()}.py"
        package = self._module(old).rpartition(".")[0]
        text = re.sub(r"(?m)^(\s*)from \.(?=\w)", rf"\1from {package}.", old.read_text())
        folder.mkdir(exist_ok=True)
        new.write_text(re.sub(r"(?m)^(\s*)from \. ", rf"\1from {package} ", text))
        old.unlink()
        self.followed += text.count(MARK)
        self._substitute(rf"from ({self._module(old)}|\.{old.stem}) ", f"from {self._module(new)} ")

    def _module(self, path: Path) -> str:
        parts = path.relative_to(self.package.parent).with_suffix("").parts
        return ".".join(parts).removesuffix(".__init__")

    def _substitute(self, pattern: str, new: str) -> None:
        for path in self.files():
            text, count = re.subn(pattern, new, path.read_text())
            if count:
                path.write_text(text)


def _touched(text: str) -> str:
    return text.replace(f"{MARK}\n", f"{TOUCHED}\n", 1)
