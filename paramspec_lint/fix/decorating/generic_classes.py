"""Whether a class can be given a `Generic` base, and what its instances then are to callers."""

import ast

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.names import Defined, definition_at, external_name, resolve
from paramspec_lint.analysis.code.obstacles import obstacle_at
from paramspec_lint.analysis.code.scopes import Scope
from paramspec_lint.analysis.code.signatures import type_arguments
from paramspec_lint.fix.decorating.classes import member_names
from paramspec_lint.fix.decorating.site import Site
from paramspec_lint.fix.decorating.stored_functions import StoredFunction
from paramspec_lint.model import standard, types
from paramspec_lint.model.effects import Instantiation, Obstacle
from paramspec_lint.model.types import Local, P, R, Type, Variable
from paramspec_lint.source import tree

_ON_ANY_OBJECT = standard.OBJECT_ATTRIBUTES | {"__annotations__"}
_SPECIAL = frozenset({"__call__", "__get__", "__class_getitem__", "__init_subclass__"})


def instance_of(cls: Scope, *arguments: Type) -> Local:
    """Quoted, so that it runs in the class's own body, and even if the class is left as it is."""
    name = cls.qualified_name if all(s.is_class for s in list(cls.chain())[:-1]) else cls.name
    return Local(name, arguments, is_defined=False)


def instantiation(site: Site, declares: tuple[str, ...]) -> Instantiation | None:
    """An instance, with fresh variables for those that the class is or will be generic in.

    `declares` are the attributes that its rewrite will add.
    """
    own, members = type_arguments(site.scope), member_names(site.scope) | _ON_ANY_OBJECT
    if not own and site.can_improve and site.is_certain and not site.edit_obstacle:
        own, members = types.variables(site.form.takes, site.form.gives), members | {*declares}
    specs = [variable for variable in own if variable.is_param_spec]
    others = [variable for variable in own if not variable.is_param_spec]
    if not own or set(own) != set(types.variables(site.form.takes)) or len(specs) > 1:
        return None
    fresh: dict[Variable, Type] = {v: Variable(f"T{n or ''}") for n, v in enumerate(others)}
    fresh |= dict.fromkeys(specs, P) | dict.fromkeys(others[-1:], R)
    takes = types.substitute(site.form.takes, fresh)
    gives = instance_of(site.scope, *(fresh[variable] for variable in own))
    return Instantiation(takes, gives, frozenset(members)) if types.is_portable(takes) else None


def undeclared_metadata(stored: StoredFunction) -> tuple[str, ...]:
    """The attributes from `update_wrapper` that the class can be told of."""
    cls = stored.cls
    # Under `dataclass`, a checker would take them for fields.
    if not stored.copies_metadata or cls.decorators or "__getattr__" in cls.bindings:
        return ()
    return tuple(name for name in standard.COPIED_ATTRIBUTES if name not in member_names(cls))


def cannot_be_generic(cls: Scope, changed: set[str]) -> Obstacle | None:
    """`changed` are the methods that get new types, which an override may not fit."""
    assert isinstance(cls.node, ast.ClassDef)
    if type_arguments(cls) or "__class_getitem__" in cls.bindings:
        return obstacle_at(cls.node, cls, "is generic already")
    for keyword in cls.node.keywords:
        return obstacle_at(keyword, cls, "may not combine with `Generic`")
    for base in cls.node.bases:
        is_lone_object = tree.is_name(base, "object") and len(cls.node.bases) == 1
        if not (is_lone_object or _is_plain(base, cls)):
            return obstacle_at(base, cls, "is a base class, which `Generic` may not combine with")
    for symbol in cls.module.index.subclasses(cls.module.path, cls.qualified_name):
        other = definition_at(symbol, cls)
        if other and other.is_class and _may_break(other, changed):
            return obstacle_at(other.definition, other, "is a subclass that the change could break")
    return None


def _is_plain(base: ast.expr, cls: Scope) -> bool:
    """`property`, or a class of the project with no bases, no metaclass and nothing to override."""
    if external_name(base, cls.outer) == "builtins.property":
        return True
    found = resolve(base, cls.outer)
    if not (isinstance(found, Defined) and isinstance(found.scope.node, ast.ClassDef)):
        return False
    node, special = found.scope.node, _SPECIAL & found.scope.bindings.keys()
    return not (node.bases or node.keywords or special or tree.type_parameters(node))


def _may_break(subclass: Scope, changed: set[str]) -> bool:
    """Another base may put `Generic` first, or have its own `__class_getitem__` hidden by it."""
    assert isinstance(subclass.node, ast.ClassDef)
    others = [base for base in subclass.node.bases if not _is_plain(base, subclass)]
    overrides = [method for method in subclass.definitions if method.name in changed]
    is_checked = any(m.name == "__call__" or annotations.return_type(m) for m in overrides)
    return len(others) > 1 or bool(tree.type_parameters(subclass.node)) or is_checked
