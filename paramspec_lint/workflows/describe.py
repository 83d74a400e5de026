"""Say what is wrong at a site, and what its signature should be."""

from dataclasses import replace

from paramspec_lint.analysis.sites import forms
from paramspec_lint.analysis.sites.forms import Form
from paramspec_lint.analysis.sites.site import Kind, Site
from paramspec_lint.model import rules, types
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.types import ELLIPSIS, P, R, Type, Variable, Written
from paramspec_lint.source import tree


def describe(site: Site, path: str) -> Finding | None:
    """None for a site that already has its strongest true type."""
    node, name = site.scope.definition, site.scope.qualified_name
    column = site.scope.module.source.column(node.lineno, node.col_offset) + 1
    rule = rules.HELPER_LOSES_TYPES if site.kind is Kind.HELPER else rules.DECORATOR_LOSES_TYPES
    reason = site.obstacle.text if site.obstacle else None
    finding = Finding(path, node.lineno, column, rule, name, _loss(site), reason=reason)
    if lie := site.false_param_spec:
        takes, gives = (forms.halves(side)[1] for side in (site.form.takes, site.form.gives))
        honest = Form(types.function(ELLIPSIS, takes), types.function(ELLIPSIS, gives))
        message = f"the ParamSpec of `{name}` is false, so checkers reject valid calls"
        suggestion = _signature(site, honest)
        return replace(
            finding,
            rule=rules.FALSE_PARAMSPEC,
            message=message,
            reason=lie.text,
            suggestion=suggestion,
        )
    if site.can_improve:
        fixability = Fixability.UNSAFE if site.is_unsafe else Fixability.SAFE
        fixability = Fixability.MANUAL if site.blocker else fixability
        return replace(finding, fixability=fixability, suggestion=_signature(site, site.form))
    if site.loses_everything:
        reason = reason or f"its annotations on line {node.lineno} leave no place for a ParamSpec"
        return replace(finding, reason=reason, suggestion=_signature(site, _outline(site)))
    return None


def _loss(site: Site) -> str:
    halves = {"parameters": forms.keeps_parameters, "result": forms.keeps_result}
    lost = " and the ".join(half for half, keeps in halves.items() if not keeps(site.seen.gives))
    verb = "calls" if site.kind is Kind.HELPER else "decorates"
    return f"`{site.scope.qualified_name}` loses the {lost} of each function that it {verb}"


def _outline(site: Site) -> Form:
    """The shape for a person to fill in."""
    effect = site.effect
    is_open = effect.parameters.obstacle or effect.barrier
    parameters = types.generic("[]", Written("<parameters>")) if is_open else P
    result = Written("<result>") if effect.result.obstacle or effect.barrier else R
    return Form(types.function(P, R), types.function(parameters, result))


def _signature(site: Site, form: Form) -> str:
    takes, gives = _show(form.takes), _show(form.gives)
    if site.effect.attributes and site.can_improve:
        names = ", ".join(attribute.name for attribute in site.effect.attributes)
        gives = f"<a Protocol of {gives} with {names}>"
    name, subject = site.scope.name, site.subject
    if subject is None:
        options = "..." if tree.all_parameters(site.scope.arguments) else ""
        return f"def {name}({options}) -> Callable[[{takes}], {gives}]"
    if site.carrier:
        return f"def __init__(self, {subject.arg}: {takes}) -> None, with __call__ as {gives}"
    shown = {subject.arg: f"{subject.arg}: {takes}"}
    arguments = site.scope.arguments
    if site.kind is Kind.HELPER:
        parameters, result = forms.halves(form.gives)
        gives = _show(result)
        for stars, half, found in (
            ("*", "args", arguments.vararg),
            ("**", "kwargs", arguments.kwarg),
        ):
            kind = f"{_show(parameters)}.{half}" if isinstance(parameters, Variable) else "Any"
            shown |= {found.arg: f"{stars}{found.arg}: {kind}"} if found else {}
    listed = [
        shown.get(p.arg, p.arg if p is site.scope.receiver else "...")
        for p in tree.all_parameters(arguments)
    ]
    listed = [
        item for index, item in enumerate(listed) if listed[index - 1 : index + 1] != ["...", "..."]
    ]
    signature = f"def {name}({', '.join(listed)}) -> {gives}"
    if site.kind is Kind.OPTIONAL:
        return f"@overload {signature}, and another -> Callable[[{takes}], {gives}]"
    return signature


def _show(term: Type) -> str:
    if isinstance(term, Variable):
        return term.name if term.declared else f"_{term.name}"
    if isinstance(term, Written):
        return term.text
    args = [_show(argument) for argument in term.args]
    if term.name == "|":
        return " | ".join(args)
    if term.name == "[]":
        return f"[{', '.join(args)}]"
    return f"{term.name}[{', '.join(args)}]" if args else term.name
