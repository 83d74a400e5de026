"""What names suggest, for code that gives no firmer sign of being a decorator."""

import re

_FUNCTION = re.compile(
    r"(^|_)(f|fn|func|fun|function|meth|method|callable|callback|cb|view|handler|hook|coro"
    r"|wrapped|decorated|impl|test|command|listener|receiver|factory)\d?_?$|(func|fn)$"
)
_DECORATOR = re.compile(r"deco|wrap|regist|^_?mark", re.IGNORECASE)
CLASS_NAMES = ("cls", "klass", "class_", "clazz", "kls")


def names_a_function(name: str) -> bool:
    return bool(_FUNCTION.search(name))


def names_a_decorator(name: str) -> bool:
    return bool(_DECORATOR.search(name))


def names_a_class(name: str) -> bool:
    words = name.strip("_").split("_")
    return name in CLASS_NAMES or (words[-1] in (*CLASS_NAMES, "class") and "or" not in words)
