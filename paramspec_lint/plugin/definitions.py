"""Identify functions by what is written, which no version of mypy reads differently."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mypy.nodes import FuncDef
from mypy.types import CallableType, RawExpressionType, Type, TypeList, UnboundType, UnionType

from paramspec_lint.baseline.digests import digest
from paramspec_lint.baseline.observations import Definition
from paramspec_lint.plugin.decorator_names import resolved_name
from paramspec_lint.plugin.functions import FunctionNode


def define(nodes: Sequence[FunctionNode]) -> list[Definition]:
    """One definition for each node, in the same order."""
    names = Counter(node.name for node in nodes)
    written = [_as_written(node.function) if names[node.name] > 1 else "" for node in nodes]
    # Counting twins keeps the deletion of one from looking like a change to the other.
    twins = Counter(zip((node.name for node in nodes), written, strict=True))
    return [
        Definition(
            name=node.name,
            variant=text and digest(f"{text} {twins[node.name, text]}"),
            decorators=tuple(map(resolved_name, node.decorators)),
            line=node.function.line,
            column=node.function.column + 1,
        )
        for node, text in zip(nodes, written, strict=True)
    ]


def _as_written(function: FuncDef) -> str:
    words = ["def", *(argument.variable.name for argument in function.arguments)]
    if isinstance(annotations := function.unanalyzed_type, CallableType):
        for annotation in (*annotations.arg_types, annotations.ret_type):
            words += _words(annotation)
    return " ".join(words)


def _words(annotation: Type) -> Iterator[str]:
    parts: Sequence[Type] = ()
    if isinstance(annotation, UnboundType):
        yield annotation.name
        parts = annotation.args
    elif isinstance(annotation, (UnionType, TypeList)):
        parts = annotation.items
    elif isinstance(annotation, RawExpressionType):
        yield str(annotation.literal_value)
    for part in parts:
        yield from _words(part)
