"""What names suggest, for code that gives no firmer sign of being a decorator."""

import re

_FUNCTION = re.compile(r"(^|_)(fun|function|callable|coro|decorated)_?$|(func|fn)\d?_?$")
# Each of these is as often the name of some other object.
_PERHAPS_FUNCTION = re.compile(
    r"(^|_)(f|meth|method|callback|cb|view|handler|hook|wrapped|impl|test|command|listener"
    r"|receiver|factory|target|obj)\d?_?$"
)
_CALLBACK = re.compile(r"(^|_)(f|callback|cb|view|hook|listener|receiver)\d?_?$")
_DECORATOR = re.compile(r"deco(?!d|mp)|wrap(?<!unwrap)|(?<!un)regist|^_?mark", re.IGNORECASE)
_CLASS_WORDS = ("cls", "klass", "class", "clazz", "kls")


def names_a_function(name: str) -> bool:
    return bool(_FUNCTION.search(name))


def may_name_a_function(name: str) -> bool:
    return names_a_function(name) or bool(_PERHAPS_FUNCTION.search(name))


def names_a_callback(name: str) -> bool:
    return bool(_CALLBACK.search(name))


def names_a_decorator(name: str) -> bool:
    return bool(_DECORATOR.search(name))


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def names_a_class(name: str) -> bool:
    words = name.strip("_").split("_")
    return words[-1] in _CLASS_WORDS and "or" not in words
