"""A class whose instances store a function and call it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations, usage
from paramspec_lint.analysis.code.names import (
    Defined,
    attribute_stores,
    definition_at,
    is_call_to,
    resolve,
)
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope, Use
from paramspec_lint.analysis.code.tracking import (
    only_value,
)
from paramspec_lint.analysis.decorating import evidence
from paramspec_lint.analysis.decorating.binding import (
    Binder,
    binder_of,
    is_self,
    member_names,
    method_of,
)
from paramspec_lint.analysis.decorating.evidence import Evidence, evidence_for
from paramspec_lint.analysis.decorating.site import Sites
from paramspec_lint.analysis.forwarding.forwarders import declared_call, outer_effect
from paramspec_lint.analysis.forwarding.routes import (
    IsSubject,
    Route,
    wrapper_roles,
)
from paramspec_lint.analysis.forwarding.wrappers import Wrapper, analyse_wrapper
from paramspec_lint.kinds.kind import Kind
from paramspec_lint.model import forms, standard, types
from paramspec_lint.model.effects import Effect, Instantiation, Obstacle
from paramspec_lint.model.forms import Declared, Form
from paramspec_lint.model.types import ANY, NONE, Local, P, R, Type, Variable
from paramspec_lint.planning import casts
from paramspec_lint.planning.forwarders import plan_forwarder
from paramspec_lint.planning.plan import Plan, Q
from paramspec_lint.planning.signature import RETURN, Signature
from paramspec_lint.source import tree


@dataclass(frozen=True, kw_only=True)
class DecoratorClass(Kind):
    rank = 60
    initialiser: Scope
    subject: ast.arg
    attribute: str
    """Where the function is stored."""
    forwarder: Wrapper
    binder: Binder | None

    @classmethod
    def detect(cls, scope: Scope, sites: Sites) -> Kind | None:
        if not scope.is_class:
            return None
        initialiser, call = method_of(scope, "__init__"), method_of(scope, "__call__")
        if not (initialiser and initialiser.receiver and call and call.receiver):
            return None
        for subject in tree.positional(initialiser.arguments)[1:] if call.arguments.vararg else ():
            attribute = _stored_as(subject, initialiser)
            if attribute and _is_for_functions(initialiser, subject, attribute, sites):
                return _site(initialiser, call, subject, attribute)
        return None

    @property
    def claims(self) -> set[Scope]:
        return {self.scope, self.initialiser, self.forwarder.scope}

    @property
    def takes_function_in(self) -> tuple[ast.arg, ...]:
        return (self.subject,)

    def effect_for_users(self, lost: Obstacle) -> Effect:
        """An instance, with fresh variables for those that the class is or will be generic in."""
        own = _type_arguments(self.scope)
        if not own and self.can_improve and not self.edit_obstacle:
            own = types.variables(self.form.takes, self.form.gives)
        fresh = {variable: P if variable.is_param_spec else R for variable in own}
        is_solved = set(own) == set(types.variables(self.form.takes))
        if P not in fresh.values() or len({*fresh.values()}) != len(own) or not is_solved:
            return Effect(obstacle=lost)
        takes = types.substitute(self.form.takes, fresh)
        # Quoted, so that it runs even if the class is left as it is.
        gives = Local(self.scope.name, tuple(fresh.values()), is_defined=False)
        if not types.is_portable(takes):
            return Effect(obstacle=lost)
        return Effect(instance=Instantiation(takes, gives, frozenset(member_names(self.scope))))

    def plan(self, plan: Plan) -> None:
        form = plan.form
        plan.annotate(self.initialiser, {self.subject.arg: form.takes, RETURN: NONE})
        plan.attribute_annotations = tuple(_annotations_of(self.attribute, self.initialiser))
        plan.class_variables = types.variables(form.takes, form.gives)
        if self.binder and form.param_spec:
            _plan_binder(plan, self.binder, form.param_spec)
        plan_forwarder(plan, self.forwarder, {})
        uses = [*self.initialiser.uses(self.subject.arg), *_stored_uses(self.scope, self.attribute)]
        plan.casts += casts.for_forwarder(uses, self.forwarder, form)

    def suggestion(self, form: Form, gives: str) -> str:
        takes = f"{self.subject.arg}: {forms.shown(form.takes)}"
        return f"def __init__(self, {takes}) -> None, with __call__ as {gives}"


def _is_for_functions(initialiser: Scope, subject: ast.arg, attribute: str, sites: Sites) -> bool:
    """An object that passes calls on may as well be the proxy of a model or a class."""
    found = evidence_for(initialiser, subject, sites)
    if found is Evidence.DECORATOR:
        return True
    cls = initialiser.outer
    holders = (scope.parents[use] for use, scope in _stored_uses(cls, attribute))
    used = {holder.attr for holder in holders if isinstance(holder, ast.Attribute)}
    is_plain = (
        used <= {*standard.FUNCTION_ATTRIBUTES, "__get__"} and "__getattr__" not in cls.bindings
    )
    is_reached = any(not application.is_class for application in usage.applications_of(cls))
    is_first = tree.positional(initialiser.arguments)[1] is subject
    is_likely = found is Evidence.FUNCTION or (is_plain and (bool(found) or is_reached))
    return is_likely and (is_first or "__get__" in cls.bindings)


def _type_arguments(cls: Scope) -> list[Variable]:
    """The variables that a class is generic in already."""
    assert isinstance(cls.node, ast.ClassDef)
    own = [Variable(p.name, p.is_param_spec, declared=True) for p in tree.type_parameters(cls.node)]
    generic = (base.slice for base in cls.node.bases if isinstance(base, ast.Subscript))
    items = (item for found in generic for item in getattr(found, "elts", [found]))
    return own or types.variables(*(annotations.read_annotation(item, cls.outer) for item in items))


def _stored_uses(cls: Scope, attribute: str) -> Iterator[Use]:
    """Every read of the stored function, and every call of `self`, which needs the same care."""
    for scope in cls.family:
        for node in scope.nodes(ast.Attribute):
            if (
                node.attr == attribute
                and isinstance(node.ctx, ast.Load)
                and is_self(node.value, scope)
            ):
                yield node, scope
        yield from ((n.func, scope) for n in scope.nodes(ast.Call) if is_self(n.func, scope))


def _stored_as(subject: ast.arg, initialiser: Scope) -> str | None:
    for node in initialiser.statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and tree.is_name(node.value, subject.arg):
            target = tree.targets_of(node)[0]
            if isinstance(target, ast.Attribute) and is_self(target.value, initialiser):
                return target.attr
    uses = initialiser.uses(subject.arg)
    copied = any(
        is_call_to(scope.parents[use], scope, "functools.update_wrapper") for use, scope in uses
    )
    return "__wrapped__" if copied else None


def _reads(attribute: str) -> IsSubject:
    def test(node: ast.expr, scope: Scope) -> bool:
        node, scope = only_value(node, scope)
        return (
            isinstance(node, ast.Attribute)
            and node.attr == attribute
            and is_self(node.value, scope)
        )

    return test


def _site(initialiser: Scope, call: Scope, subject: ast.arg, attribute: str) -> Kind | None:
    cls = initialiser.outer
    wrapper = analyse_wrapper(wrapper_roles(call, _reads(attribute), skip=1))
    if all(forward.route is Route.OPAQUE for forward in wrapper.forwards):
        return None
    effect = outer_effect(wrapper)
    if wrapper.roles.named and not effect.parameters.obstacle:
        reason = obstacle_at(
            wrapper.roles.named[0], call, "is named apart from the other arguments"
        )
        effect = replace(effect, parameters=replace(effect.parameters, obstacle=reason))
    unfit = evidence.other_values(initialiser, subject) or _replaced(
        initialiser, subject, attribute
    )
    declared = Declared(annotations.parameter_type(initialiser, subject), declared_call(call))
    return DecoratorClass(
        scope=cls,
        effect=replace(effect, obstacle=unfit),
        seen=declared,
        declared=declared,
        edit_obstacle=_cannot_be_generic(cls),
        initialiser=initialiser,
        subject=subject,
        attribute=attribute,
        forwarder=wrapper,
        binder=binder_of(cls, attribute) if effect.parameters.unchanged else None,
    )


def _annotations_of(attribute: str, initialiser: Scope) -> Iterator[Use]:
    own = [
        annotations.parameter_type(initialiser, p) for p in tree.positional(initialiser.arguments)
    ]
    for scope in (initialiser.outer, initialiser):
        for node in scope.statements:
            if isinstance(node, ast.AnnAssign) and tree.last_name(node.target) == attribute:
                declared = annotations.read_annotation(node.annotation, scope)
                if types.is_loose(declared) or declared in (*own, types.ANY_FUNCTION):
                    yield node.annotation, scope


def _replaced(initialiser: Scope, subject: ast.arg, attribute: str) -> Obstacle | None:
    for binding in initialiser.all_bindings_of(subject.arg)[1:]:
        return obstacle_at(
            initialiser.statement_of(binding.node) or subject, initialiser, "replaces the function"
        )
    for value, method in attribute_stores(initialiser.outer, attribute):
        if method is not initialiser or not tree.is_name(value, subject.arg):
            return obstacle_at(value or method.definition, method, "replaces the stored function")
    return None


def _is_plain(base: ast.expr, cls: Scope) -> bool:
    """A class of the project with no bases, no metaclass and nothing to override."""
    found = resolve(base, cls.outer)
    if not (isinstance(found, Defined) and isinstance(found.scope.node, ast.ClassDef)):
        return False
    special = {
        "__call__",
        "__get__",
        "__class_getitem__",
        "__init_subclass__",
    } & found.scope.bindings.keys()
    node = found.scope.node
    return not (node.bases or node.keywords or special or tree.type_parameters(node))


def _cannot_be_generic(cls: Scope) -> Obstacle | None:
    assert isinstance(cls.node, ast.ClassDef)
    for keyword in cls.node.keywords:
        return obstacle_at(keyword, cls, "may not combine with `Generic`")
    for base in cls.node.bases:
        if not (tree.is_name(base, "object") and len(cls.node.bases) == 1) and not _is_plain(
            base, cls
        ):
            return obstacle_at(base, cls, "is a base class, which `Generic` may not combine with")
    if tree.type_parameters(cls.node) or "__class_getitem__" in cls.bindings:
        return obstacle_at(cls.node, cls, "is generic already")
    for symbol in cls.module.index.subclasses(cls.module.path, cls.qualified_name):
        other = definition_at(symbol, cls)
        if other and isinstance(other.node, ast.ClassDef):
            is_plain = len(other.node.bases) == 1 and not tree.type_parameters(other.node)
            if not is_plain or "__call__" in other.bindings:
                return obstacle_at(other.node, other, "is a subclass that the change could break")
    for application in usage.applications_of(cls):
        if "__get__" in cls.bindings and standard.UNBINDING.intersection(application.above):
            return usage.obstacle_in(application, cls, "is applied to a class or static method")
    return None


def _plan_binder(plan: Plan, binder: Binder, param_spec: Variable) -> None:
    def itself(parameters: Type) -> Type:
        args = (parameters if v == param_spec else v for v in plan.class_variables)
        return Local(binder.scope.outer.name, tuple(args), is_defined=False)

    receiver, instance, *others = tree.all_parameters(binder.scope.arguments)
    rest: dict[str, Type] = {parameter.arg: ANY for parameter in others if not parameter.annotation}
    result = forms.halves(plan.form.gives)[1]
    unbound = {instance.arg: NONE, RETURN: itself(param_spec) if binder.gives_itself else ANY}
    bound = {
        receiver.arg: itself(types.concatenate((ANY,), Q)),
        instance.arg: types.OBJECT,
        RETURN: itself(Q) if binder.keeps_attributes else types.function(Q, result),
    }
    plan.overloads[binder.scope] = [Signature(rest | unbound), Signature(rest | bound)]
    plan.annotate(binder.scope, rest | {instance.arg: ANY, RETURN: ANY})
