"""Write types as a programmer would, and the same under every mypy. `str(type)` is not."""

from collections.abc import Mapping, Sequence

from mypy.nodes import ARG_STAR, ARG_STAR2, TypeInfo
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    LiteralType,
    NoneType,
    Overloaded,
    Parameters,
    ParamSpecFlavor,
    ParamSpecType,
    TupleType,
    Type,
    TypeAliasType,
    TypedDictType,
    TypeType,
    TypeVarLikeType,
    UninhabitedType,
    UnionType,
    UnpackType,
    flatten_nested_unions,
    get_proper_type,
)

_PARAMSPEC_SUFFIXES = {ParamSpecFlavor.ARGS: ".args", ParamSpecFlavor.KWARGS: ".kwargs"}


class TypeWriter:
    def __init__(self, renamed: Mapping[str, str] | None = None) -> None:
        self._renamed = renamed or {}
        self.variables: dict[str, None] = {}
        """The names of the type variables met so far, in order."""
        self.classes: dict[TypeInfo, None] = {}
        """The classes met so far, in order."""
        self.met_unimported = False
        """Whether a type so far rested on an import that mypy could not follow."""

    def text(self, typ: Type) -> str:
        if isinstance(typ, TypeAliasType) and typ.alias and typ.is_recursive:
            return self._applied(typ.alias.name, [self.text(each) for each in typ.args])
        match typ := get_proper_type(typ):
            case Instance():
                return self._instance(typ)
            case NoneType():
                return "None"
            case AnyType():
                self.met_unimported |= typ.missing_import_name is not None
            case CallableType() if typ.is_type_obj():
                return f"type[{self.text(typ.ret_type)}]"
            case CallableType():
                return f"({', '.join(self.parameters(typ))}) -> {self.text(typ.ret_type)}"
            case UnionType():
                return self._union(typ)
            case TypeVarLikeType():
                return self._variable(typ)
            case TupleType() if typ.partial_fallback.type.fullname != "builtins.tuple":
                return self._instance(typ.partial_fallback)
            case TupleType():
                return f"tuple[{', '.join(map(self.text, typ.items)) or '()'}]"
            case TypedDictType():
                return self._instance(typ.fallback)
            case LiteralType() if typ.is_enum_literal():
                return f"Literal[{typ.fallback.type.name}.{typ.value}]"
            case LiteralType():
                return f"Literal[{typ.value_repr()}]"
            case TypeType():
                return f"type[{self.text(typ.item)}]"
            case Overloaded():
                return f"Overload[{', '.join(map(self.text, typ.items))}]"
            case Parameters() if (inside := ", ".join(self.parameters(typ))) != "...":
                return f"[{inside}]"
            case Parameters():
                return "..."
            case UnpackType():
                return f"*{self.text(typ.type)}"
            case UninhabitedType():
                return "Never"
        return "Any"

    def parameters(self, typ: CallableType | Parameters) -> tuple[str, ...]:
        if isinstance(typ, CallableType):
            typ = normalized(typ)
        parts: list[str] = []
        starred = False
        for kind, name, each in zip(typ.arg_kinds, typ.arg_names, typ.arg_types, strict=True):
            text = self.text(each)
            if kind.is_named() and not starred:
                parts.append("*")
            starred = starred or not kind.is_positional()
            if kind.is_star():
                parts.append(f"{'*args' if kind == ARG_STAR else '**kwargs'}: {text}")
            elif not parts and name in ("self", "cls"):
                parts.append(name)
            else:
                default = " = ..." if kind.is_optional() else ""
                parts.append(f"{name}: {text}{default}" if name else text + default)
        if typ.arg_kinds[-2:] == [ARG_STAR, ARG_STAR2] and _all_any(typ.arg_types[-2:]):
            parts[-2:] = ["..."]
        return tuple(parts)

    def _instance(self, typ: Instance) -> str:
        info = typ.type
        self.classes[info] = None
        self.met_unimported |= info.fallback_to_any
        arguments = [self.text(each) for each in typ.args]
        if info.fullname == "builtins.tuple":
            return self._applied("tuple", [*arguments, "..."])
        # Newer stubs add type parameters with defaults to old classes.
        for variable in reversed(info.defn.type_vars if not info.has_type_var_tuple_type else []):
            if not (arguments and variable.has_default()):
                break
            if len(arguments) == 1 or arguments[-1] != TypeWriter().text(variable.default):
                break
            arguments.pop()
        name = "Coroutine" if info.fullname == "types.CoroutineType" else info.name
        return self._applied(name.partition("@")[0], arguments)

    def _union(self, typ: UnionType) -> str:
        items = flatten_nested_unions(typ.items, handle_recursive=False)
        texts = {f"({text})" if text[0] == "(" else text for text in map(self.text, items)}
        return " | ".join(sorted(texts, key=lambda text: (text == "None", text))) or "Never"

    def _variable(self, typ: TypeVarLikeType) -> str:
        name = typ.name.rpartition(".")[2]
        self.variables[name] = None
        name = self._renamed.get(name, name)
        if not isinstance(typ, ParamSpecType):
            return name
        if typ.flavor in _PARAMSPEC_SUFFIXES:
            return name + _PARAMSPEC_SUFFIXES[typ.flavor]
        prefix = self.parameters(typ.prefix)
        return f"[{', '.join(prefix)}, **{name}]" if prefix else name

    @staticmethod
    def _applied(name: str, arguments: Sequence[str]) -> str:
        return f"{name}[{', '.join(arguments)}]" if arguments else name


def normalized(typ: CallableType) -> CallableType:
    """With `**kwargs: Unpack[...]` spelt out, as it is after passing through a ParamSpec."""
    return typ.with_unpacked_kwargs().with_normalized_var_args()


def _all_any(types: Sequence[Type]) -> bool:
    return all(isinstance(get_proper_type(each), AnyType) for each in types)
