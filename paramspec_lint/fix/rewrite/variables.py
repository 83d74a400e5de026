"""Name the type variables of a rewrite, reusing the file's own where they mean the same."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.names import external_name
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.model import types
from paramspec_lint.model.types import Variable
from paramspec_lint.source import tree

# A variable that is named for something else, like `KeyT`, would mislead as a result.
_RESULT_NAMES = (r"_*(R|RT|T?_?(Ret|Res|RET|RV)\w*)(_co)?", r"_*T(_co)?", r"_*[A-Z]\d?(_co)?")


def is_variable_definition(node: ast.AST) -> bool:
    match node:
        case ast.Assign(value=ast.Call(maker)):
            return tree.last_name(maker) in ("TypeVar", "ParamSpec")
    return False


class Variables:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._scope = style.module.scope
        self.created: dict[str, Variable] = {}
        """Those to define at the top of the module, by name."""
        self._bound_by: dict[Scope, set[str]] = defaultdict(set)

    def uses_brackets(self, site: Scope, claims: set[Scope]) -> bool:
        """PEP 695 parameters, where the file has them and no older variable would be mixed in."""
        if not self._style.prefers_brackets:
            return False
        own = {
            p.name for scope in (*claims, *site.chain()) for p in tree.type_parameters(scope.node)
        }
        functions = [scope for scope in claims if scope.is_function]
        declared = [annotations.return_type(scope) for scope in functions] + [
            annotations.parameter_type(scope, parameter)
            for scope in functions
            for parameter in tree.all_parameters(scope.arguments)
        ]
        return all(variable.name in own for variable in types.variables(*filter(None, declared)))

    def name_all(self, wanted: list[Variable], site: Scope, brackets: bool) -> dict[Variable, str]:
        taken = self._taken_at(site)
        names: dict[Variable, str] = {}
        for variable in wanted:
            options = self._bracketed(variable) if brackets else self._global(variable, site)
            names[variable] = next(name for name in options if name not in taken)
            taken.add(names[variable])
            if not brackets and names[variable] not in self._scope.bindings:
                self.created.setdefault(names[variable], variable)
        self._bound_by[site] |= set(names.values())
        return names

    def _taken_at(self, site: Scope) -> set[str]:
        """Return the names that the site uses, and those that a definition around it binds."""
        source = self._scope.module.source
        # In a string or a comment, a global's name may be an annotation.
        words = set(re.findall(r"\w+", _without_docstring(site)))
        taken = words & {*self._scope.bindings, *self._style.type_parameter_names}
        taken.update(tree.names_in(site.definition), *(inner.bindings for inner in site.family))
        for outer in list(site.chain())[1:-1]:
            node = outer.definition
            header = "".join(source.lines[node.lineno - 1 : outer.body[0].lineno])
            taken |= {*re.findall(r"\w+", header), *outer.bindings, *self._bound_by[outer]}
        return taken

    def _bracketed(self, variable: Variable) -> Iterator[str]:
        prefix = "_" if self._style.has_private_brackets else ""
        return _numbered(prefix + variable.name.removesuffix("_co"))

    def _global(self, variable: Variable, site: Scope) -> Iterator[str]:
        top = list(site.chain())[-2].definition.lineno
        alike = (found.name for found in self._existing if _meaning(found) == _meaning(variable))
        existing = [name for name in alike if self._scope.bindings[name][0].node.lineno < top]
        if variable.is_param_spec or variable.bound:
            yield from existing
        elif variable.name.startswith("R"):
            for pattern in _RESULT_NAMES:
                yield from (name for name in existing if re.fullmatch(pattern, name))
        else:
            yield from (name for name in existing if name.strip("_") == variable.name)
        for name in _new_names(variable, site):
            if name in self.created:
                if self.created[name] == variable:
                    yield name
            elif self._style.is_unused(name):
                yield name

    @cached_property
    def _existing(self) -> list[Variable]:
        """Those that are sure to exist wherever they will be looked up."""
        found = list(filter(None, map(self._plain_variable, self._scope.body)))
        if self._style.lacks_param_spec:
            guarded = filter(self._scope.module.only_for_checkers, self._scope.statements)
            variables = filter(None, map(self._plain_variable, guarded))
            found += [variable for variable in variables if variable.is_param_spec]
        return found

    def _plain_variable(self, node: ast.AST) -> Variable | None:
        """Return the variable that a statement defines, unless it has a constraint or default."""
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(maker, [_], keywords)):
                options = {keyword.arg: keyword.value for keyword in keywords}
            case _:
                return None
        if not is_variable_definition(node) or options.keys() - {"bound", "covariant"}:
            return None
        kind = external_name(maker, self._scope)
        if not kind.startswith("typing.") or len(self._scope.bindings[name]) > 1:
            return None
        bound = options.get("bound")
        return Variable(
            name,
            is_param_spec=kind == "typing.ParamSpec",
            bound=annotations.read_annotation(bound, self._scope) if bound else None,
            covariant="covariant" in options and ast.unparse(options["covariant"]) != "False",
        )


def _without_docstring(site: Scope) -> str:
    source, first = site.module.source, site.body[0]
    text = source.segment(site.definition)
    is_docstring = isinstance(first, ast.Expr) and tree.string_value(first.value) is not None
    return text.replace(source.segment(first), "", 1) if is_docstring else text


def _meaning(variable: Variable) -> tuple[object, ...]:
    return variable.is_param_spec, variable.bound, variable.covariant


def _new_names(variable: Variable, site: Scope) -> Iterator[str]:
    """A file of hooks needs a variable for each signature, and `_F7` would say nothing."""
    names = _numbered(f"_{variable.name}")
    yield next(names)
    if variable.bound not in (None, types.ANY_FUNCTION) and site.name.isidentifier():
        yield f"_{site.name.title().replace('_', '')}{variable.name}"
    yield from names


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{number}" for number in itertools.count(2))
