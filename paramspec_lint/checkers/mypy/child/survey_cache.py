"""Keep each module's survey beside mypy's cache, since mypy shows no cached module to a plugin."""

import os
from dataclasses import is_dataclass
from enum import Enum
from typing import Any, NamedTuple

from paramspec_lint.baseline import observations
from paramspec_lint.baseline.observations import Definition, Function
from paramspec_lint.project import cache

_NAME = "survey"
_CLASSES: dict[str, Any] = {
    name: cls
    for name, cls in vars(observations).items()
    if is_dataclass(cls) or (isinstance(cls, type) and issubclass(cls, Enum))
}


class ModuleFacts(NamedTuple):
    functions: tuple[Function, ...]
    skipped: tuple[Definition, ...]
    lines: dict[str, int]
    """Where the module defines each of its names and members."""
    imported: dict[str, str]
    """For each name that rests on an import that mypy could not follow, what it stands for."""


class SurveyCache:
    """Holds facts only from the run that last wrote mypy's entry for the same module."""

    def __init__(self, folder: str) -> None:
        self._folder, self._claim = folder, os.urandom(8).hex()
        saved = cache.load(folder, _NAME)
        self._modules: dict[str, tuple[Any, Any]] = saved if isinstance(saved, dict) else {}
        # If this run is killed, mypy's entries will be newer than the facts.
        cache.save(folder, _NAME, self._claim)

    def close(self) -> None:
        """Save the facts, unless another run has used the folder meanwhile."""
        is_alone = cache.load(self._folder, _NAME) == self._claim
        cache.save(self._folder, _NAME, self._modules if is_alone else None)

    def stamp(self, module: str) -> Any:
        return self._modules.get(module, (None,))[0]

    def facts(self, module: str) -> ModuleFacts:
        return ModuleFacts(*_decode(self._modules[module][1]))

    def put(self, module: str, stamp: Any, facts: ModuleFacts) -> None:
        self._modules[module] = stamp, _encode(tuple(facts))

    def drop(self, module: str) -> None:
        self._modules.pop(module, None)


def _encode(value: Any) -> Any:
    """Turn each object into a list that starts with its class's name."""
    match value:
        case tuple():
            return tuple(map(_encode, value))
        case Enum():
            return [type(value).__name__, value.value]
        case _ if type(value).__name__ in _CLASSES:
            return [type(value).__name__, *map(_encode, vars(value).values())]
    return value


def _decode(data: Any) -> Any:
    if type(data) is tuple:
        return tuple(map(_decode, data))
    if type(data) is list:
        return _CLASSES[data[0]](*map(_decode, data[1:]))
    return data
