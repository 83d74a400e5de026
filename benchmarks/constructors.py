"""Does `restore-types` know the keywords of a constructor that only hands them up?

The answer key comes from the imported classes: see constructor_key.py. Each class is called with an
unknown keyword, with what it requires, and with each real keyword besides. The targets are that 90%
reject the unknown keyword, and that none rejects a real call.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from constructor_key import UNKNOWN
from packages import ALL_PINS, command_line, environment, print_heading, print_row, scratch_copy
from restored_types import CONFIG

PACKAGES = ["django", "sqlalchemy", "redis"]
TARGET = 0.9


def answer_key(python, folder, package):
    output = folder.with_name("key.json")
    command = [python, "-B", Path(__file__).with_name("constructor_key.py"), output, package]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return json.loads(output.read_text())


def write_calls(folder, key):
    """Returns the class and the further keyword, or None, of the call on each line."""
    lines, calls = ["from typing import Any", "ANY: Any"], {}
    for number, entry in enumerate(key):
        lines += [f"from {entry['module']} import {entry['name']} as C{number}"]
        for keyword in (None, UNKNOWN, *(n for n in entry["real"] if n not in entry["required"])):
            arguments = ", ".join(f"{name}=ANY" for name in (*entry["required"], keyword) if name)
            lines.append(f"C{number}({arguments})")
            calls[len(lines)] = f"{entry['module']}.{entry['name']}", keyword
    (folder / "calls.py").write_text("\n".join(lines) + "\n")
    return calls


def errors(python, folder, settings):
    """Returns the messages for each line of the calls."""
    (folder / "mypy.ini").write_text(settings)
    command = [sys.executable, "-m", "mypy", "--python-executable", python, "calls.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
    found = defaultdict(set)
    for line, message in re.findall(r"^calls\.py:(\d+): error: (.*)$", done.stdout, re.MULTILINE):
        found[int(line)].add(message)
    return found


def measure(package):
    """Returns the classes, those that let the unknown keyword through, and the false errors."""
    python = environment(f"{package}-alone", [ALL_PINS[package]])
    with scratch_copy(ALL_PINS[package]) as folder:
        calls = write_calls(folder, answer_key(python, folder, package))
        before, after = errors(python, folder, "[mypy]\n"), errors(python, folder, CONFIG)
    classes, lenient, false = [], [], {}
    for line, (name, keyword) in calls.items():
        if keyword == UNKNOWN:
            classes.append(name)
            if not any(UNKNOWN in message for message in after[line]):
                lenient.append(name)
        elif new := after[line] - before[line]:
            false.setdefault(name, min(new))
    return classes, lenient, false


def main():
    arguments = command_line(__doc__, PACKAGES, "list those that accept the unknown keyword")
    print_heading("Package", "Constructors", "Reject an unknown keyword", "Reject a real one")
    details, is_met = [], True
    for package in arguments.packages:
        classes, lenient, false = measure(package)
        strict = len(classes) - len(lenient)
        share = strict / max(1, len(classes))
        print_row(ALL_PINS[package], len(classes), f"{strict} ({share:.1%})", len(false))
        is_met &= share >= TARGET and not false
        details += [f"{name} rejects a real call: {message}" for name, message in false.items()]
        if arguments.list:
            details += [f"{name} accepts an unknown keyword" for name in lenient]
    print("", *details, sep="\n")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
