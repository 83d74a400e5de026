"""Index a module's functions by their markers, and identify each by what is written."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from mypy.nodes import Context, FuncDef, MypyFile, RefExpr
from mypy.types import CallableType, RawExpressionType, Type, TypeList, UnboundType, UnionType

from paramspec_lint.baseline.fingerprints import digest
from paramspec_lint.baseline.observations import ASSIGNED, Definition
from paramspec_lint.plugin.assignments import as_function
from paramspec_lint.plugin.decorator_names import resolved_name
from paramspec_lint.plugin.functions import Assignment, FunctionNode

_Defined = tuple[FunctionNode, Definition]


class Outline:
    def __init__(self, tree: MypyFile, found: Sequence[FunctionNode | Assignment]) -> None:
        self._statements = tree.defs
        written = [each for each in found if isinstance(each, FunctionNode)]
        built = (as_function(each) for each in found if isinstance(each, Assignment))
        self.nodes = [*written, *filter(None, built)]
        self.definitions = _define(self.nodes)
        decorators = (each for node in written for each in node.decorators)
        self.bare_decorators = {each.fullname for each in decorators if isinstance(each, RefExpr)}
        self.bare_decorators.discard("")
        self._by_marker: dict[tuple[int, int], list[_Defined]] = defaultdict(list)
        for node, definition in zip(self.nodes, self.definitions, strict=True):
            # A function that mypy never analysed has no full name.
            if node.reachable and node.function.fullname:
                anchor = node.anchor.statement
                self._by_marker[anchor.line, anchor.column].append((node, definition))

    def is_of(self, tree: MypyFile) -> bool:
        # The daemon keeps the module's node across edits, and replaces this list.
        return tree.defs is self._statements

    def at(self, marker: Context) -> list[_Defined]:
        return self._by_marker.get((marker.line, marker.column), [])


def _define(nodes: Sequence[FunctionNode]) -> list[Definition]:
    namesakes = defaultdict(list)
    for node in nodes:
        if not node.assigned:
            namesakes[node.name].append(node.function)
    variants = {node.function: ASSIGNED for node in nodes if node.assigned}
    for functions in namesakes.values():
        if len(functions) > 1:
            # Counting twins keeps the deletion of one from looking like a change to the other.
            texts = {function: _as_written(function) for function in functions}
            twins = Counter(texts.values())
            variants |= {each: digest(f"{text} {twins[text]}") for each, text in texts.items()}
    return [
        Definition(
            name=node.name,
            variant=variants.get(node.function, ""),
            decorators=tuple(map(resolved_name, node.decorators)),
            line=node.function.line,
            column=node.function.column + 1,
        )
        for node in nodes
    ]


def _as_written(function: FuncDef) -> str:
    words = ["def", *(argument.variable.name for argument in function.arguments)]
    if isinstance(annotations := function.unanalyzed_type, CallableType):
        for annotation in (*annotations.arg_types, annotations.ret_type):
            words += _words(annotation)
    return " ".join(words)


def _words(annotation: Type) -> Iterator[str]:
    parts: Sequence[Type] = ()
    match annotation:
        case UnboundType():
            yield annotation.name
            parts = annotation.args
        case UnionType() | TypeList():
            parts = annotation.items
        case RawExpressionType():
            yield str(annotation.literal_value)
    for part in parts:
        yield from _words(part)
