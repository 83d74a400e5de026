"""Import modules of one package, each in a process of its own, and write the failures as JSON.

    python import_each.py OUTPUT PACKAGE MODULE...

The package is imported once and the process then forks, since every import starts with that.
"""

import importlib
import json
import os
import signal
import sys

SECONDS_FOR_ONE = 300


def failure(name):
    try:
        importlib.import_module(name)
    except BaseException as error:  # pytest skips a module with one that is no Exception.
        return f"{type(error).__name__}: {error}"[:300]
    return ""


def set_up_django():
    """Its models cannot be imported without settings."""
    import django.conf

    apps = ("admin", "auth", "contenttypes", "flatpages", "sessions", "sites")
    django.conf.settings.configure(INSTALLED_APPS=[f"django.contrib.{app}" for app in apps])
    django.setup()


def failure_in_a_fork(name):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(SECONDS_FOR_ONE)
        os.write(writing, failure(name).encode(errors="replace"))
        os._exit(0)
    os.close(writing)
    _, status = os.waitpid(child, 0)
    with open(reading, "rb") as pipe:
        return f"the process died with status {status}" if status else pipe.read().decode()


def main(output, package, *modules):
    sys.argv[1:] = []
    sys.path[0] = os.getcwd()
    broken = failure(package)
    if not broken:
        assert sys.modules[package].__file__.startswith(os.getcwd())
    if package == "django" and not broken:
        set_up_django()
    results = {name: broken or failure_in_a_fork(name) for name in modules}
    with open(output, "w") as file:
        json.dump({name: cause for name, cause in results.items() if cause}, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
