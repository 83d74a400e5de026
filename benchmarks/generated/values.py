"""Turn a value that came back into an expression of its type, for mypy to read."""

import asyncio
import concurrent.futures
import inspect
import sys
from collections.abc import Generator, Iterator

# What those expressions need.
PRELUDE = """\
import asyncio, concurrent.futures
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable, Iterator
from decimal import Decimal
from typing import Any, TypeVar, cast
from typing_extensions import assert_type
T = TypeVar("T")
ANY: Any
def admits(value: T) -> Callable[[T], None]: raise NotImplementedError
def awaited(value: Awaitable[T]) -> T: raise NotImplementedError
def item_of(value: Iterable[T]) -> T: raise NotImplementedError
async def coroutine(value: T) -> T: raise NotImplementedError
def task(value: T) -> asyncio.Task[T]: raise NotImplementedError
def asyncio_future(value: T) -> asyncio.Future[T]: raise NotImplementedError
def future(value: T) -> concurrent.futures.Future[T]: raise NotImplementedError
def generator(value: T) -> Generator[T, Any, Any]: raise NotImplementedError
def async_generator(value: T) -> AsyncGenerator[T, Any]: raise NotImplementedError
"""
MODULE = "MODULE"
"""Stands for the generated module, whose name is not known when it runs."""


async def opened(value):
    """Awaits or drains a value. Returns the layers around its contents, and each of those."""
    match value:
        case asyncio.Task():
            layer, contents = "task", [await value]
        case asyncio.Future():
            layer, contents = "asyncio_future", [await value]
        case concurrent.futures.Future():
            layer, contents = "future", [value.result()]
        case _ if inspect.iscoroutine(value):
            layer, contents = "coroutine", [await value]
        case _ if inspect.isgenerator(value):
            layer, contents = "generator", list(value)
        case _ if inspect.isasyncgen(value):
            layer, contents = "async_generator", [item async for item in value]
        case _:
            return [((), value)]
    found = [pair for content in contents for pair in await opened(content)]
    return [((layer, *layers), inner) for layers, inner in found or [((), Ellipsis)]]


def expression(value, layers=()):
    if layers:
        return f"{layers[0]}({expression(value, layers[1:])})"
    kind = type(value)
    if value is Ellipsis:
        return "ANY"
    if value is None or kind is bool:
        return repr(value)
    if kind is list:
        return f"[{', '.join(map(expression, value))}]"
    if kind is tuple:
        return f"({''.join(f'{expression(item)}, ' for item in value)})"
    if kind is dict:
        return f"{{{', '.join(f'{expression(k)}: {expression(v)}' for k, v in value.items())}}}"
    return f"cast({class_name(value)}, ANY)"


def class_name(value):
    for kind in type(value).__mro__[:-1]:
        if kind.__module__ == MODULE and "<locals>" not in kind.__qualname__:
            return f"{MODULE}.{kind.__qualname__}"
        if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind:
            if kind.__module__ in sys.stdlib_module_names:
                return f"{kind.__module__}.{kind.__name__}"
    if callable(value):
        return "Callable[..., Any]"
    if isinstance(value, Generator):
        return "Generator[Any, Any, Any]"
    if isinstance(value, Iterator):
        return "Iterator[Any]"
    return "Any"
