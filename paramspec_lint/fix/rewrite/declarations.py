"""The type variables and protocols that a rewrite declares."""

import ast
import itertools
from collections.abc import Iterable, Sequence

import libcst as cst

from paramspec_lint.fix.planning.plan import Q
from paramspec_lint.fix.rewrite import headers, imports
from paramspec_lint.fix.rewrite.layout import Layout
from paramspec_lint.fix.rewrite.spelling import Speller
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.fix.rewrite.variables import is_variable_definition
from paramspec_lint.model import forms, types
from paramspec_lint.model.effects import Attribute
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY, NONE, Local, P, Type, Variable
from paramspec_lint.source import tree
from paramspec_lint.source.text import Edit, first_line, last_line

R_CO = Variable("R_co", covariant=True)


def protocol_variables(attributes: Iterable[Attribute]) -> list[Variable]:
    """Only the function loses `self` when it is bound, so with a second signature none is kept."""
    if any(types.variables(attribute.type) for attribute in attributes):
        return [P, R_CO]
    return [P, R_CO, Q]


def _is_preamble(node: ast.stmt) -> bool:
    if isinstance(node, ast.If | ast.Try):
        inner = tree.statements([node])
        has_import = any(isinstance(found, ast.Import | ast.ImportFrom) for found in inner)
        return has_import and not any(isinstance(found, tree.Definition) for found in inner)
    return isinstance(node, ast.Import | ast.ImportFrom) or is_variable_definition(node)


def anchor_for_variables(module: ast.Module, first_use: int) -> ast.stmt | None:
    """The last import or type variable above the first site."""
    above = [node for node in module.body if last_line(node) < first_use and _is_preamble(node)]
    return above[-1] if above else None


def variable_definition(
    name: str, variable: Variable, speller: Speller, indent: str, lines: Layout
) -> str:
    scope = speller.style.module.scope
    if variable.is_param_spec:
        runs = not speller.style.lacks_param_spec
        maker = speller.vocabulary.word("ParamSpec", scope, runs).text
    else:
        maker = speller.runtime_word("TypeVar", scope)
    arguments = [speller.style.quoted(name)]
    if variable.bound:
        arguments.append(f"bound={speller.bound(variable.bound, scope)}")
    if variable.covariant:
        arguments.append("covariant=True")
    call = cst.parse_expression(f"{maker}({', '.join(arguments)})")
    return "".join(f"{line}\n" for line in lines.expression(call, indent, f"{name} = "))


def place_variables(
    text: str, anchor: ast.stmt | None, style: Style, has_new_imports: bool
) -> Edit:
    """Below the anchor or, in a file without imports, below the new ones."""
    source, module = style.module.source, style.module.node
    line = last_line(anchor) + 1 if anchor else imports.first_line_for_code(source, module)
    following = next(node for node in module.body if first_line(node) >= line)
    is_definition = isinstance(following, tree.Definition)
    gap = len(list(itertools.takewhile(str.isspace, source.lines[line - 1 :][:3])))
    above = below = 0
    if text.startswith("if "):
        above = 1
    elif text and not (anchor and is_variable_definition(anchor)):
        usual = 1 if is_definition else max(1, min(gap, 2))
        above = style.options.import_order.lines_after_imports or usual
    if not anchor and (text or has_new_imports):
        below = max(0, 1 + is_definition - gap)
    return source.insertion(line, "\n" * above + text + "\n" * below)


def protocol(
    name: str,
    attributes: Sequence[Attribute],
    has_erased_methods: bool,
    speller: Speller,
    lines: Layout,
) -> str:
    """A function with attributes. It needs `__get__`, or it could not be a method."""
    scope, unit = speller.style.module.scope, lines.unit

    def spell(term: Type) -> str:
        return speller.annotation(term, scope)

    def itself(parameters: Type) -> str:
        return spell(Local(name, (parameters, R_CO), is_defined=False))

    base = speller.runtime_word("Protocol", scope)
    if speller.has_brackets:
        header = f"class {name}{speller.brackets([P, R_CO], scope)}({base}):"
    else:
        header = f"class {name}({base}[{speller.names[P]}, {speller.names[R_CO]}]):"
    variadics = (
        f"*args: {spell(types.generic('.args', P))}, **kwargs: {spell(types.generic('.kwargs', P))}"
    )
    owner = "owner: object = ..., /"
    overload = f"{unit}@{speller.runtime_word('overload', scope)}"
    methods = {"__call__": spell(R_CO)}
    found = [header, f"{unit}__name__: str", f"{unit}__qualname__: str"]
    for attribute in attributes:
        if types.variables(attribute.type):
            result = forms.halves(attribute.type)[1]
            methods[attribute.name] = spell(types.substitute(result, {types.R: R_CO}))
        else:
            found.append(f"{unit}{attribute.name}: {spell(attribute.type)}")
    found.append("")
    for method, returns in methods.items():
        found += headers.laid_out_stub(f"def {method}(self, {variadics}) -> {returns}", unit, lines)
    getters = [f"def __get__(self, instance: {spell(NONE)}, {owner}) -> {itself(P)}"]
    rest = f"instance: object, {owner}"
    if Q in protocol_variables(attributes):
        own = speller.brackets([Q], scope)
        unbound = types.concatenate((ANY,), Q)
        # pyrefly matches only the second, and pyright only the first.
        receivers = [itself(unbound)]
        if "pyrefly" in speller.style.options.checkers:
            receivers.append(spell(types.function(unbound, R_CO)))
        # Only a signature such as `...` fits this, from which mypy would take `*args` for `self`.
        # With this overload, ty binds no method at all.
        if has_erased_methods and "ty" not in speller.style.options.checkers:
            open_ended = itself(types.generic("[]"))
            getters.append(f"def __get__(self: {open_ended}, {rest}) -> {itself(types.ELLIPSIS)}")
        getters += [f"def __get__{own}(self: {each}, {rest}) -> {itself(Q)}" for each in receivers]
    else:
        getters.append(f"def __get__(self, {rest}) -> {itself(types.ELLIPSIS)}")
    for getter in getters:
        found += [overload, *headers.laid_out_stub(getter, unit, lines)]
    return "".join(f"{line}\n" for line in found)


def decorator_protocol(name: str, offered: Iterable[Form], speller: Speller, lines: Layout) -> str:
    """A decorator with an overload for each form."""
    scope, unit = speller.style.module.scope, lines.unit
    found = [f"class {name}({speller.runtime_word('Protocol', scope)}):"]
    for form in offered:
        own = speller.brackets(types.variables(form.takes, form.gives), scope)
        takes, gives = (speller.annotation(side, scope) for side in (form.takes, form.gives))
        found.append(f"{unit}@{speller.runtime_word('overload', scope)}")
        stub = f"def __call__{own}(self, fn: {takes}, /) -> {gives}"
        found += headers.laid_out_stub(stub, unit, lines)
    return "".join(f"{line}\n" for line in found)
