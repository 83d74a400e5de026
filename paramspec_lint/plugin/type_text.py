"""Write types as a programmer would, and the same under every mypy. `str(type)` is not."""

from collections.abc import Mapping, Sequence

from mypy import types
from mypy.nodes import ARG_STAR, ARG_STAR2, TypeInfo
from mypy.types import CallableType, Instance, Parameters, Type, get_proper_type

from paramspec_lint.plugin.type_shapes import is_any, normalized

_SUFFIXES = {types.ParamSpecFlavor.ARGS: ".args", types.ParamSpecFlavor.KWARGS: ".kwargs"}
_STARRED = {ARG_STAR: "*args", ARG_STAR2: "**kwargs"}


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
        if isinstance(typ, types.TypeAliasType) and typ.alias and typ.is_recursive:
            return self._applied(typ.alias.name, [self.text(each) for each in typ.args])
        match typ := get_proper_type(typ):
            case Instance():
                return self._instance(typ)
            case types.NoneType():
                return "None"
            case types.AnyType():
                self.met_unimported |= typ.missing_import_name is not None
            case CallableType() if typ.is_type_obj():
                return f"type[{self.text(typ.ret_type)}]"
            case CallableType():
                return f"({', '.join(self.parameters(typ))}) -> {self.text(typ.ret_type)}"
            case types.UnionType():
                return self._union(typ)
            case types.TypeVarLikeType():
                return self._variable(typ)
            case types.TupleType() if typ.partial_fallback.type.fullname != "builtins.tuple":
                return self._instance(typ.partial_fallback)
            case types.TupleType():
                return f"tuple[{', '.join(map(self.text, typ.items)) or '()'}]"
            case types.TypedDictType():
                return self._instance(typ.fallback)
            case types.LiteralType() if typ.is_enum_literal():
                return f"Literal[{typ.fallback.type.name}.{typ.value}]"
            case types.LiteralType():
                return f"Literal[{typ.value_repr()}]"
            case types.TypeType():
                return f"type[{self.text(typ.item)}]"
            case types.Overloaded():
                return f"Overload[{', '.join(map(self.text, typ.items))}]"
            case Parameters() if (inside := ", ".join(self.parameters(typ))) != "...":
                return f"[{inside}]"
            case Parameters():
                return "..."
            case types.UnpackType():
                return f"*{self.text(typ.type)}"
            case types.UninhabitedType():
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
                parts.append(f"{_STARRED[kind]}: {text}")
            elif not parts and name in ("self", "cls"):
                parts.append(name)
            else:
                parts.append(": ".join(filter(None, [name, text])) + " = ..." * kind.is_optional())
        if typ.arg_kinds[-2:] == [ARG_STAR, ARG_STAR2] and all(map(is_any, typ.arg_types[-2:])):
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
        for variable in reversed(info.defn.type_vars):
            if len(arguments) < 2 or info.has_type_var_tuple_type or not variable.has_default():
                break
            if arguments[-1] != TypeWriter().text(variable.default):
                break
            arguments.pop()
        name = "Coroutine" if info.fullname == "types.CoroutineType" else info.name
        return self._applied(name.partition("@")[0], arguments)

    def _union(self, typ: types.UnionType) -> str:
        items = types.flatten_nested_unions(typ.items, handle_recursive=False)
        texts = {f"({text})" if text[0] == "(" else text for text in map(self.text, items)}
        return " | ".join(sorted(texts, key=lambda text: (text == "None", text))) or "Never"

    def _variable(self, typ: types.TypeVarLikeType) -> str:
        name = typ.name.rpartition(".")[2]
        self.variables[name] = None
        name = self._renamed.get(name, name)
        if not isinstance(typ, types.ParamSpecType):
            return name
        if typ.flavor in _SUFFIXES:
            return name + _SUFFIXES[typ.flavor]
        prefix = self.parameters(typ.prefix)
        return f"[{', '.join(prefix)}, **{name}]" if prefix else name

    @staticmethod
    def _applied(name: str, arguments: Sequence[str]) -> str:
        return f"{name}[{', '.join(arguments)}]" if arguments else name
