"""The rules, and what `paramspec-lint explain` says of each."""

from typing import NamedTuple

DECORATOR_LOSES_TYPES = "decorator-loses-types"
HELPER_LOSES_TYPES = "helper-loses-types"
FALSE_PARAMSPEC = "false-paramspec"
UNUSED_IGNORE = "unused-ignore"
FILE_ERROR = "file-error"
CHECK_RULES = (DECORATOR_LOSES_TYPES, HELPER_LOSES_TYPES, FALSE_PARAMSPEC, UNUSED_IGNORE)


class Rule(NamedTuple):
    summary: str
    details: str
    before: str
    after: str


RULES = {
    DECORATOR_LOSES_TYPES: Rule(
        "A decorator hides the signature of the functions under it.",
        "It has no annotations, or only `Any`, `object` or `Callable[..., X]`, so a type checker "
        "stops checking the callers of every function that it decorates. `paramspec-fix` rewrites "
        "it where it can prove a true type. Otherwise the finding names the line in the way.",
        "def logged(fn):\n"
        "    def wrapper(*args, **kwargs):\n"
        "        return fn(*args, **kwargs)\n"
        "    return wrapper",
        "def logged(fn: Callable[_P, _R]) -> Callable[_P, _R]:\n"
        "    def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:\n"
        "        return fn(*args, **kwargs)\n"
        "    return wrapper",
    ),
    HELPER_LOSES_TYPES: Rule(
        "A helper calls a function with arguments that nothing checks.",
        "It takes a function and the arguments to call it with, and its annotations do not tie "
        "the two together, nor its result to the function's.",
        "def run(fn, *args, **kwargs):\n    return fn(*args, **kwargs)",
        "def run(fn: Callable[_P, _R], *args: _P.args, **kwargs: _P.kwargs) -> _R:\n"
        "    return fn(*args, **kwargs)",
    ),
    FALSE_PARAMSPEC: Rule(
        "A ParamSpec promises a signature that the wrapper changes.",
        "The wrapper removes, supplies or renames a keyword, or adds an argument. mypy accepts the "
        "annotation, be it a ParamSpec or `F -> F`, and then rejects "
        "callers that are right. Give up the parameters and keep the result, or spell the real "
        "signature out in a Protocol. This is never fixed for you, as it weakens an annotation.",
        "def timed(fn: Callable[P, R]) -> Callable[P, R]:\n"
        "    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:\n"
        '        kwargs.pop("timeout", None)\n'
        "        return fn(*args, **kwargs)\n"
        "    return wrapper",
        "def timed(fn: Callable[..., R]) -> Callable[..., R]:\n"
        "    def wrapper(*args: Any, **kwargs: Any) -> R:\n"
        '        kwargs.pop("timeout", None)\n'
        "        return fn(*args, **kwargs)\n"
        "    return wrapper",
    ),
    UNUSED_IGNORE: Rule(
        "A `# paramspec: ignore` comment silences nothing.",
        "The finding is gone, the rule is misspelt, or the comment is not on the signature. "
        "Remove it, so that it cannot hide a later finding.",
        "def keep(fn: _F) -> _F:  # paramspec: ignore[decorator-loses-types]\n    return fn",
        "def keep(fn: _F) -> _F:\n    return fn",
    ),
    "decorator-erases-type": Rule(
        "An annotated function loses its parameters or its result to a decorator.",
        "Reported by the mypy plugin and by `paramspec-lint diff`, on the function. Fix the "
        "decorator with `paramspec-fix`, list it under `allow-decorators`, or accept the erasure "
        "with `paramspec-lint baseline`.",
        "def traced(fn: Callable[..., Any]) -> Callable[..., Any]: ...\n\n"
        "@traced\ndef area(width: int) -> int: ...",
        "def traced(fn: Callable[_P, _R]) -> Callable[_P, _R]: ...\n\n"
        "@traced\ndef area(width: int) -> int: ...",
    ),
    "decorator-removed": Rule(
        "Removing or replacing a decorator changed a function's type.",
        "Reported by the mypy plugin against the baseline, and by `paramspec-lint diff` against a "
        "revision. Code that nobody touched may now fail. Put the decorator back or, if the change "
        "is meant, run `paramspec-lint baseline`.",
        "def rows() -> Iterator[int]: ...  # was under @contextmanager",
        "@contextmanager\ndef rows() -> Iterator[int]: ...",
    ),
    "decorator-changed-type": Rule(
        "A function's type changed because its decorators did.",
        "Reported by the mypy plugin and by `paramspec-lint diff` when decorators were reordered, "
        "or one's own signature changed. Undo that or, if it is meant, run "
        "`paramspec-lint baseline`.",
        "def retry(fn: Callable[_P, _R]) -> Callable[_P, _R | None]: ...  # was Callable[_P, _R]",
        "def retry(fn: Callable[_P, _R]) -> Callable[_P, _R]: ...",
    ),
}
