"""The habits of one file and the rules of its project's linter, which a rewrite takes on."""

import ast
import re
from collections import Counter
from functools import cached_property

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.scopes import Module
from paramspec_lint.model.options import PARAM_SPEC_TARGET, LintRule, Options
from paramspec_lint.source import tree

_STRING = re.compile(r"""#.*|(?s:\"\"\".*?\"\"\"|'''.*?''')|("[^"'\n]*"|'[^"'\n]*')""")
_SAMPLE_CHARACTERS = 40_000
_TYPING_ALIAS = re.compile(
    r"Callable|Awaitable|Iterable|Iterator|Generator|Sequence|Mapping|List|Dict|Tuple|Set"
)


class Style:
    def __init__(self, module: Module, options: Options) -> None:
        self.module = module
        self.options = options

    def enforces(self, *rules: LintRule, since: tuple[int, int] = (3, 0)) -> bool:
        return self.target >= since and not self.options.lint_rules.isdisjoint(rules)

    @cached_property
    def postponed(self) -> bool:
        """Whether annotations are not evaluated, and so need no quotes."""
        if annotations.postpones_annotations(self.module.scope):
            return True
        return self.enforces(LintRule.UNQUOTED_ANNOTATIONS, since=(3, 14))

    @cached_property
    def quote(self) -> str:
        if self.options.quote:
            return self.options.quote
        strings = _STRING.findall(self.module.source.text[:_SAMPLE_CHARACTERS])
        counts = Counter(string[:1] for string in strings)
        return max("\"'", key=counts.__getitem__)

    @cached_property
    def indent(self) -> str:
        for node in self.module.node.body:
            if isinstance(node, tree.Definition) and node.body[0].lineno > node.lineno:
                return self.module.source.indent(node.body[0]) or "    "
        return "    "

    @cached_property
    def type_parameter_names(self) -> list[str]:
        """The names in all of the file's `def f[T]` brackets."""
        if not re.search(r"(def|class|type) +\w+\[", self.module.source.text):
            return []
        nodes = ast.walk(self.module.node)
        return [parameter.name for node in nodes for parameter in tree.type_parameters(node)]

    @cached_property
    def prefers_brackets(self) -> bool:
        rules = LintRule.BRACKETED_CLASSES, LintRule.BRACKETED_FUNCTIONS
        return bool(self.type_parameter_names) or self.enforces(*rules, since=(3, 12))

    @cached_property
    def has_private_brackets(self) -> bool:
        names = self.type_parameter_names
        if not names or self.enforces(LintRule.PUBLIC_TYPE_PARAMETERS):
            return False
        return all(name.startswith("_") for name in names)

    @cached_property
    def target(self) -> tuple[int, int]:
        if self.type_parameter_names:
            return max(self.options.target_version, (3, 12))
        return self.options.target_version

    @cached_property
    def imports_backport(self) -> bool:
        """Whether the file takes `ParamSpec` or `Concatenate` from typing_extensions anyway."""
        return any(
            alias.name in ("ParamSpec", "Concatenate")
            for node in self.module.node.body
            if isinstance(node, ast.ImportFrom) and node.module == "typing_extensions"
            for alias in node.names
        )

    @cached_property
    def lacks_param_spec(self) -> bool:
        """Whether an import of `ParamSpec` may fail, so that only checkers are to see it."""
        if self.target >= PARAM_SPEC_TARGET or self.imports_backport:
            return False
        return self.options.backport_problem is not None

    @cached_property
    def uses_bars(self) -> bool:
        """Whether unions are written `X | None` rather than `Optional[X]`."""
        if self.enforces(LintRule.BAR_UNIONS, LintRule.BAR_OPTIONALS, since=(3, 10)):
            return True
        text = self.module.source.text
        bars = len(re.findall(r" \| None\b|\bNone \| ", text))
        named = len(re.findall(r"\b(?:Optional|Union)\[", text))
        if self.target < (3, 10):
            return self.postponed and bars > named
        return bars >= named

    @cached_property
    def shuns_typing_aliases(self) -> bool:
        return self.enforces(LintRule.ABC_IMPORTS, LintRule.BUILTIN_GENERICS, since=(3, 9))

    @cached_property
    def uses_typing_aliases(self) -> bool:
        """Whether generics come from `typing` rather than `collections.abc` and the builtins."""
        imports = [n for n in self.module.scope.statements if isinstance(n, ast.ImportFrom)]
        if self.target < (3, 9):
            return True
        if self.shuns_typing_aliases or any(node.module == "collections.abc" for node in imports):
            return False
        names = (alias.name for node in imports if node.module == "typing" for alias in node.names)
        return self.target < (3, 10) or any(map(_TYPING_ALIAS.fullmatch, names))

    @cached_property
    def prefers_list_alias(self) -> bool:
        """Whether it says `List[int]` rather than `list[int]`."""
        if self.target < (3, 9):
            return True
        found = re.findall(r"\b([LlDdTtSs])(?:ist|ict|uple|et)\[", self.module.source.text)
        return self.uses_typing_aliases and sum(map(str.isupper, found)) * 2 > len(found)

    def has_in_code(self, name: str) -> bool:
        """Whether the file binds or reads a name, other than in a string or a comment."""
        if name in self.module.scope.bindings:
            return True
        return any(
            tree.is_name(node, name) or (isinstance(node, ast.alias) and node.name == name)
            for node in usage.nodes_near(name, self.module.scope)
        )

    def is_unused(self, name: str) -> bool:
        """Whether a new global of this name would neither replace nor be replaced by anything."""
        return not self.has_in_code(name) and self.module.index.is_free(self.module.path, name)

    def quoted(self, text: str, beside: str = "") -> str:
        """`beside` is text whose quotation marks must be avoided too."""
        for quote in (self.quote, '"', "'"):
            if quote not in text + beside:
                return f"{quote}{text}{quote}"
        return repr(text)
