"""Say what is wrong at a site, and what its signature should be."""

import ast
from dataclasses import replace

from paramspec_lint.analysis.code.names import decorator_names
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Module, Scope
from paramspec_lint.fix.decorating.evidence import open_parameters
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.sites.aliases import Alias
from paramspec_lint.index.applications import Application
from paramspec_lint.model import forms, rules, standard, types
from paramspec_lint.model.findings import Finding, Fixability
from paramspec_lint.model.forms import Form
from paramspec_lint.model.types import ANY, ELLIPSIS, P, R, Written
from paramspec_lint.source import tree


def describe(site: Kind, path: str) -> Finding | None:
    """None for a site that already has its strongest true type."""
    lie = site.false_param_spec
    if not (lie or site.can_improve or site.loses_everything or site.hides_annotations):
        return None
    node = site.statements[0]
    finding = _finding(path, site.scope.module, node, site.name, site.applications)
    reason = site.obstacle.text if site.obstacle else None
    finding = replace(finding, rule=site.rule, message=_loss(site), reason=reason)
    if lie:
        takes, gives = (forms.halves(side)[1] for side in (site.form.takes, site.form.gives))
        takes, gives = (R, R) if site.form.is_whole else (takes, gives)
        honest = Form(types.function(ELLIPSIS, takes), types.function(ELLIPSIS, gives))
        promise = "type" if site.form.is_whole else "ParamSpec"
        return replace(
            finding,
            rule=rules.FALSE_PARAMSPEC,
            message=f"the {promise} of `{site.name}` is false, so checkers reject valid calls",
            reason=lie.text,
            suggestion=_signature(site, honest),
        )
    if site.can_improve:
        finding = replace(finding, reason=reason or _shortfall(site))
        suggestion = _signature(site, site.form)
        return replace(finding, fixability=_fixability(site), suggestion=suggestion)
    if site.verb == "decorates" and (builder := _builder_of(site.scope)):
        obstacle = obstacle_at(builder, site.scope, "builds the decorator from this function")
        suggestion = f"cast(<the type of the decorator>, {site.scope.name}), after its definition"
        return replace(finding, reason=obstacle.text, suggestion=suggestion)
    if isinstance(site.seen.gives, Written):
        call = forms.shown(site.shown or ANY)
        reason = f"its callers get `{site.seen.gives.text}`, which is called as `{call}`"
    reason = reason or f"its annotations on line {node.lineno} leave no place for a ParamSpec"
    return replace(finding, reason=reason, suggestion=_signature(site, _outline(site)))


def _fixability(site: Kind) -> Fixability:
    if site.edit_obstacle:
        return Fixability.MANUAL
    if site.is_unsafe:
        return Fixability.UNSAFE
    return Fixability.SAFE


def _shortfall(site: Kind) -> str | None:
    """Say what a decorator's fix leaves out where no single line is to blame."""
    if not site.form.keeps_parameters:
        return "the parameters stay `...`"
    if site.verb == "decorates" and not forms.keeps_all_of_the_result(site.form.gives):
        return f"its callers get `{forms.shown(forms.halves(site.form.gives)[1])}`"
    return None


def describe_alias(alias: Alias, module: Module, path: str) -> Finding:
    return replace(
        _finding(path, module, alias.statement, alias.name, alias.applications),
        message=_loses(alias.name, "parameters and the result", "decorates"),
        reason=alias.obstacle.text,
        suggestion=f"def {alias.name}(fn: Callable[_P, _R]) -> Callable[[<parameters>], <result>]",
    )


def _finding(
    path: str, module: Module, node: ast.stmt, name: str, applications: list[Application]
) -> Finding:
    column = module.source.column(node.lineno, node.col_offset) + 1
    count = len({a.target for a in applications if a.is_direct and not a.is_class})
    note = f"affects: {count:,} function{'' if count == 1 else 's'} in this project"
    finding = Finding(path, node.lineno, column, rules.DECORATOR_LOSES_TYPES, name, "")
    return replace(finding, affected=count, notes=(note,) if count else ())


def _loss(site: Kind) -> str:
    halves = {"parameters": forms.keeps_parameters, "result": forms.keeps_all_of_the_result}
    lost = " and the ".join(half for half, keeps in halves.items() if not keeps(site.shown))
    return _loses(site.name, lost, site.verb)


def _loses(name: str, halves: str, verb: str) -> str:
    return f"`{name}` loses the {halves} of each function that it {verb}"


def _builder_of(scope: Scope) -> ast.expr | None:
    """The decorator over a function such as `(fn, *args, **kwargs)`, which itself calls `fn`.

    That function stands for each call, so annotating it does not type the decorator.
    """
    if not scope.is_function or not (parameters := open_parameters(scope)):
        return None
    if not any(tree.is_name(call.func, parameters[0].arg) for call in scope.nodes(ast.Call)):
        return None
    named = zip(scope.decorators, decorator_names(scope), strict=True)
    return next((node for node, name in named if name not in standard.FAITHFUL), None)


def _outline(site: Kind) -> Form:
    """The shape for a person to fill in."""
    effect = site.effect
    is_open = effect.parameters.obstacle or effect.obstacle
    parameters = types.generic("[]", Written("<parameters>")) if is_open else P
    result = Written("<result>") if effect.result.obstacle or effect.obstacle else R
    return Form(types.function(P, R), types.function(parameters, result))


def _signature(site: Kind, form: Form) -> str:
    gives = forms.shown(form.gives)
    if site.effect.attributes and site.can_improve:
        names = ", ".join(attribute.name for attribute in site.effect.attributes)
        gives = f"<a Protocol of {gives} with {names}>"
    return site.suggestion(form, gives)
