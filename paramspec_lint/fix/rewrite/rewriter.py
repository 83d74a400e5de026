"""Turn the plans for a module's sites into edits of its text."""

import ast
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import libcst as cst

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.scopes import Module, Scope
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning.casts import Cast, outermost_statement
from paramspec_lint.fix.planning.plan import MADE_DECORATOR, Plan
from paramspec_lint.fix.planning.signature import RETURN, Signature
from paramspec_lint.fix.rewrite import declarations, headers, imports, noqa, statements
from paramspec_lint.fix.rewrite.headers import Header
from paramspec_lint.fix.rewrite.layout import Layout
from paramspec_lint.fix.rewrite.spelling import Speller
from paramspec_lint.fix.rewrite.style import Style
from paramspec_lint.fix.rewrite.unused import newly_unused
from paramspec_lint.fix.rewrite.variables import Variables
from paramspec_lint.fix.rewrite.vocabulary import Vocabulary
from paramspec_lint.fix.sites.plans import plan_for
from paramspec_lint.model import types
from paramspec_lint.model.forms import Form
from paramspec_lint.model.options import LintRule, Options
from paramspec_lint.model.types import Type, Variable
from paramspec_lint.source import tree
from paramspec_lint.source.text import Edit, first_line, last_line, with_newlines

_CLASS_OPENING = re.compile(r"class\s+(?P<name>\w+)(\s*\(\s*(object\s*,?\s*)?\))?")


@dataclass(frozen=True)
class Rewrite:
    edits: list[Edit]
    cast_names: frozenset[str]


def rewrite(module: Module, sites: list[Kind], options: Options) -> Rewrite:
    rewriter = _Rewriter(module, options, sites[0])
    for site in sites:
        rewriter.add(site)
    return rewriter.finish()


class _Rewriter:
    def __init__(self, module: Module, options: Options, first: Kind) -> None:
        self._module = module
        self._source = module.source
        self._style = Style(module, options)
        self._lines = Layout(
            options.line_length, self._style.indent, self._style.enforces(LintRule.TRAILING_COMMAS)
        )
        self._first_use = self._top_line(first)
        self._vocabulary = Vocabulary(self._style, self._first_use)
        self._variables = Variables(self._style)
        self._protocols: dict[Hashable, str] = {}
        self._edits: list[Edit] = []
        self._replaced: set[ast.expr] = set()
        self._cast_names: set[str] = set()
        self._in_statements: dict[ast.stmt, list[Edit]] = defaultdict(list)

    def _top_line(self, site: Kind) -> int:
        """Where the module-level statement that holds a site starts."""
        return first_line(self._module.top_statement(site.scope.definition))

    def _speller(self, wanted: Iterable[Variable], site: Kind, brackets: bool) -> Speller:
        fresh = [variable for variable in wanted if not variable.declared]
        names = self._variables.name_all(fresh, site.scope, brackets)
        line = self._top_line(site)
        return Speller(self._style, self._vocabulary, dict(names.items()), line, site, brackets)

    def add(self, site: Kind) -> None:
        style = self._style
        brackets = self._variables.uses_brackets(site.scope, site.claims)
        protocol = self._protocol(site, brackets) if site.effect.attributes else ""
        plan = plan_for(site, style.options, protocol, brackets, style.lacks_param_spec)
        wanted = types.variables(*plan.terms(), *(cast.type for cast in plan.casts))
        speller = self._speller(wanted, site, brackets)
        if plan.decorator_protocol:
            name = self._decorator_protocol(site, plan, speller)
            speller = replace(speller, names={**speller.names, MADE_DECORATOR: name})
        if plan.class_variables:
            self._make_generic(site.scope, plan.class_variables, speller)
            self._declare(site.scope, plan.declarations, speller)
        self._functions(site, plan, speller)
        for node, scope in plan.attribute_annotations:
            # In a function, the annotation of an assignment is never evaluated.
            spell = speller.lazily if scope.is_function else speller.annotation
            self._edits.append(self._replacing(node, spell(plan.form.takes, scope)))
        for target in plan.new_annotations:
            end = self._source.end(target.node)
            edit = Edit(end, end, f": {speller.lazily(target.type, target.scope)}")
            self._in_statements[outermost_statement(target.node, target.scope)].append(edit)
        # Of two casts that start at one place, the wider must open first.
        for cast in sorted(plan.casts, key=lambda cast: -self._source.end(cast.node)):
            if edits := self._cast(cast, speller):
                self._in_statements[outermost_statement(cast.node, cast.scope)] += edits

    def _replacing(self, annotation: ast.expr, text: str) -> Edit:
        self._replaced.add(annotation)
        return Edit(self._source.start(annotation), self._source.end(annotation), text)

    def _functions(self, site: Kind, plan: Plan, speller: Speller) -> None:
        """Outer ones come first, since an inner one must not declare their variables again."""
        declared = {site.scope: plan.class_variables}
        for scope in sorted({*plan.signatures, *plan.overloads}, key=lambda s: s.definition.lineno):
            header = Header.read(scope)
            around = {variable for outer in scope.chain() for variable in declared.get(outer, ())}
            for stub in plan.overloads.get(scope, []):
                node = header.annotated(stub, _own_variables(stub, around), speller)
                self._overload(header, node, stub, speller)
            if signature := plan.signatures.get(scope):
                declared[scope] = _own_variables(signature, around)
                node = header.annotated(signature, declared[scope], speller)
                self._signature(header, node, signature, scope in plan.overloads)

    def _signature(
        self, header: Header, node: cst.FunctionDef, signature: Signature, has_overloads: bool
    ) -> None:
        source, scope = self._source, header.scope
        edit = header.replace_with(node, self._lines)
        end = header.end + len(header.rest_of_line)
        text = edit.text + source.text[edit.end : end]
        if has_overloads:
            silenced = noqa.without_missing_types(text)
        else:
            silenced = noqa.updated(text, header.text, signature.annotations, self._style)
        self._edits.append(edit if silenced == text else Edit(edit.start, end, silenced))
        if line := annotations.type_comment_line(scope):
            self._edits.append(Edit(source.line_start(line), source.line_start(line + 1), ""))
        old = {p.arg: p.annotation for p in tree.all_parameters(scope.arguments)}
        old[RETURN] = scope.return_annotation
        self._replaced.update(filter(None, (old[name] for name in signature.annotations)))

    def _overload(
        self, header: Header, node: cst.FunctionDef, stub: Signature, speller: Speller
    ) -> None:
        scope = header.scope
        assert isinstance(scope.node, tree.Function)
        kinds = filter(scope.has_decorator, ("staticmethod", "classmethod"))
        lines = [f"@{name}" for name in (speller.runtime_word("overload", scope.outer), *kinds)]
        text = "\n".join(headers.stub(node, stub, header.indent, self._lines)).lstrip()
        lines.append(noqa.updated(text, header.text, stub.annotations, self._style))
        self._insert_above(first_line(scope.node), "".join(f"{header.indent}{n}\n" for n in lines))

    def _insert_above(self, line: int, text: str) -> None:
        self._edits.append(self._source.insertion(line, text))

    def _make_generic(self, scope: Scope, variables: list[Variable], speller: Speller) -> None:
        source = self._source
        assert isinstance(scope.node, ast.ClassDef)
        bases = [base for base in scope.node.bases if not tree.is_name(base, "object")]
        found = _CLASS_OPENING.match(source.text, source.start(scope.node))
        assert found is not None
        start, end = found.end("name"), found.end()
        if speller.has_brackets:
            text = speller.brackets(variables, scope.outer)
        else:
            names = ", ".join(speller.lazily(variable, scope) for variable in variables)
            text = f"{speller.runtime_word('Generic', scope.outer)}[{names}]"
            if bases:
                start = end = source.end(bases[-1])
            text = f", {text}" if bases else f"({text})"
        self._edits.append(Edit(start, end, text))

    def _declare(self, cls: Scope, attributes: dict[str, Type], speller: Speller) -> None:
        """Only for checkers, since an instance would show its class's `__annotations__`."""
        if not attributes:
            return
        source, first = self._source, cls.body[0]
        indent = source.indent(first)
        inside = indent + self._style.indent
        texts = [f"{indent}if {speller.runtime_word('TYPE_CHECKING', cls)}:\n"]
        texts += [f"{inside}{n}: {speller.lazily(t, cls)}\n" for n, t in attributes.items()]
        if isinstance(first, ast.Expr) and tree.string_value(first.value) is not None:
            line, text = last_line(first) + 1, "\n" + "".join(texts)
        else:
            line, text = source.start_of_comments_above(first_line(first)), "".join(texts)
        self._insert_above(line, text + ("\n" if source.line(line).strip() else ""))

    def _protocol(self, site: Kind, brackets: bool) -> str:
        attributes = site.effect.attributes
        has_erased_methods = any(each.may_be_an_erased_method for each in site.applications)
        key = attributes, has_erased_methods
        if key not in self._protocols:
            name = self._protocols[key] = self._class_name(site, "function")
            speller = self._speller(declarations.protocol_variables(attributes), site, brackets)
            text = declarations.protocol(name, attributes, has_erased_methods, speller, self._lines)
            self._declare_above(site, text)
        return self._protocols[key]

    def _decorator_protocol(self, site: Kind, plan: Plan, speller: Speller) -> str:
        offered = tuple(Form(form.takes, form.gives) for form in plan.decorator_protocol)
        if offered not in self._protocols:
            name = self._protocols[offered] = self._class_name(site, "decorator")
            text = declarations.decorator_protocol(name, offered, speller, self._lines)
            self._declare_above(site, text)
        return self._protocols[offered]

    def _class_name(self, site: Kind, last: str) -> str:
        words = [*site.scope.qualified_name.split("."), last]
        name = "_" + "".join(part.title() for word in words for part in word.split("_"))
        while not self._style.is_unused(name) or name in self._protocols.values():
            name += "_"
        return name

    def _declare_above(self, site: Kind, text: str) -> None:
        self._vocabulary.written.append(text)
        line = self._source.start_of_comments_above(self._top_line(site))
        line = line if line > 1 else self._top_line(site)
        blank = sum(not self._source.line(n).strip() for n in range(max(1, line - 2), line))
        is_top = line == imports.first_line_for_code(self._source, self._module.node)
        self._insert_above(line, "\n" * (0 if is_top else 2 - blank) + text + "\n\n")

    def _cast(self, cast: Cast, speller: Speller) -> list[Edit]:
        source, node = self._source, cast.node
        strings = [each for each in cast.scope.ancestors(node) if isinstance(each, ast.JoinedStr)]
        in_string = "".join(map(source.segment, strings))
        target = speller.cast_target(cast.type, cast.scope, in_string)
        if isinstance(node, ast.Call) and without_cast(node, cast.scope) is not node:
            if annotations.read_annotation(node.args[0], cast.scope) == cast.type:
                return []
            self._cast_names.add(ast.unparse(node.func))
            return [self._replacing(node.args[0], target)]
        name = speller.runtime_word("cast", cast.scope)
        self._cast_names.add(name)
        opening, closing = f"{name}({target}, ", ")"
        if cast.by_way_of:
            opening += f"{name}({speller.cast_target(cast.by_way_of, cast.scope, in_string)}, "
            closing += ")"
        start, end = source.start(node), source.end(node)
        return [Edit(start, start, opening), Edit(end, end, closing)]

    def finish(self) -> Rewrite:
        for statement, edits in self._in_statements.items():
            self._edits += statements.tidied(self._source, statement, edits, self._lines)
        edits = [
            edit._replace(text=with_newlines(edit.text, self._source.newline))
            for edit in (*self._preamble(), *self._edits)
            if edit.text or edit.end > edit.start
        ]
        return Rewrite(edits, frozenset(self._cast_names))

    def _preamble(self) -> list[Edit]:
        """Return the edits for the imports and the type variables."""
        style, unit = self._style, self._style.indent
        anchor = declarations.anchor_for_variables(self._module.node, self._first_use)
        speller = Speller(style, self._vocabulary, {}, last_line(anchor) + 1 if anchor else 1)
        created = self._variables.created
        names = sorted(created, key=lambda name: (not created[name].is_param_spec, name))
        hidden = [name for name in names if created[name].is_param_spec and style.lacks_param_spec]

        def definitions(names: Iterable[str], indent: str) -> str:
            define = declarations.variable_definition
            return "".join(define(n, created[n], speller, indent, self._lines) for n in names)

        text = definitions((name for name in names if name not in hidden), "")
        guarded = definitions(hidden, unit)
        editor = imports.ImportEditor(style, self._vocabulary, self._first_use, self._lines)
        below_guard = []
        if guard := editor.guard:
            if hidden:
                indented = definitions(hidden, self._source.indent(guard.body[0]))
                below_guard.append(self._source.insertion(last_line(guard) + 1, "\n" + indented))
        elif body := "\n".join(filter(None, [editor.guarded_text(unit), guarded])):
            test = speller.runtime_word("TYPE_CHECKING", self._module.scope)
            text = "\n".join(filter(None, [f"if {test}:\n{body}", text]))
        written = [*self._vocabulary.written, text]
        edits = editor.edits(newly_unused(self._module, self._replaced, written))
        variables = declarations.place_variables(text, anchor, style, bool(edits))
        return [*edits, *below_guard, variables]


def _own_variables(signature: Signature, around: set[Variable]) -> list[Variable]:
    found = types.variables(*signature.annotations.values())
    own = [variable for variable in found if not variable.declared and variable not in around]
    return sorted(own, key=lambda variable: not variable.is_param_spec)
