"""Turn the plans for a module's sites into edits of its text."""

import ast
import bisect
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from paramspec_lint.analysis.code import annotations
from paramspec_lint.analysis.code.imports import without_cast
from paramspec_lint.analysis.code.scopes import Module, Scope
from paramspec_lint.fix.kinds.kind import Kind
from paramspec_lint.fix.planning import hazards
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
        self._options = options
        self._style = Style(module, options)
        self._lines = Layout(
            options.line_length, self._style.indent, self._style.enforces(LintRule.TRAILING_COMMAS)
        )
        self._tops = [first_line(node) for node in module.node.body]
        self._first_use = self._top_line(first)
        self._vocabulary = Vocabulary(self._style, self._first_use)
        self._variables = Variables(self._style)
        self._protocols: dict[Hashable, str] = {}
        self._edits: list[Edit] = []
        self._spelled: list[str] = []
        self._replaced: set[ast.expr] = set()
        self._cast_names: set[str] = set()
        self._in_statements: dict[ast.stmt, list[Edit]] = defaultdict(list)

    def _top_line(self, site: Kind) -> int:
        """Where the module-level statement that holds a site starts."""
        return self._tops[bisect.bisect_right(self._tops, site.scope.definition.lineno) - 1]

    def _speller(self, wanted: Iterable[Variable], site: Kind, brackets: bool) -> Speller:
        fresh = [variable for variable in wanted if not variable.declared]
        names = self._variables.name_all(fresh, site.scope, brackets)
        return Speller(
            self._style,
            self._vocabulary,
            dict(names.items()),
            self._top_line(site),
            lambda: hazards.are_resolved(site.claims),
            lambda: hazards.runs_at_each_call(site.scope),
        )

    def _plan(self, site: Kind, brackets: bool) -> Plan:
        protocol = self._protocol(site, brackets) if site.effect.attributes else ""
        return plan_for(site, self._options, protocol, brackets, self._style.lacks_param_spec)

    def add(self, site: Kind) -> None:
        brackets = self._variables.uses_brackets(site.scope, site.claims)
        plan = self._plan(site, brackets)
        speller = self._speller(
            types.variables(*plan.terms(), *(cast.type for cast in plan.casts)), site, brackets
        )
        if plan.decorator_protocol:
            name = self._decorator_protocol(site, plan, speller)
            speller = replace(speller, names={**speller.names, MADE_DECORATOR: name})
        declared: dict[Scope, list[Variable]] = {}
        if plan.class_variables:
            declared[site.scope] = plan.class_variables
            self._make_generic(site.scope, plan, speller, brackets)
            self._declare(site.scope, plan.declarations, speller)
        for scope in sorted({*plan.signatures, *plan.overloads}, key=lambda s: s.definition.lineno):
            assert isinstance(scope.node, tree.Function)
            header = Header.read(self._source, scope.node)
            around = {variable for outer in scope.chain() for variable in declared.get(outer, ())}
            self._overloads(
                scope, header, plan.overloads.get(scope, []), speller, around if brackets else None
            )
            if signature := plan.signatures.get(scope):
                declared[scope] = _own_variables(signature, around) if brackets else []
                self._signature(
                    scope, header, signature, speller, declared[scope], scope in plan.overloads
                )
        for node, scope in plan.attribute_annotations:
            # In a function, the annotation of an assignment is never evaluated.
            spell = speller.lazily if scope.is_function else speller.annotation
            self._spelled.append(spell(plan.form.takes, scope))
            self._replaced.add(node)
            self._edits.append(
                Edit(self._source.start(node), self._source.end(node), self._spelled[-1])
            )
        for target in plan.new_annotations:
            self._spelled.append(speller.lazily(target.type, target.scope))
            end = self._source.end(target.node)
            edit = Edit(end, end, f": {self._spelled[-1]}")
            self._in_statements[outermost_statement(target.node, target.scope)].append(edit)
        # Of two casts that start at one place, the wider must open first.
        for cast in sorted(plan.casts, key=lambda cast: -self._source.end(cast.node)):
            self._cast(cast, speller)

    def _annotations(self, signature: Signature, scope: Scope, speller: Speller) -> dict[str, str]:
        texts = {
            name: speller.annotation(term, scope.outer, quoted=name in signature.quoted)
            for name, term in signature.annotations.items()
        }
        self._spelled += texts.values()
        return texts

    def _bracketed(self, variables: list[Variable], scope: Scope, speller: Speller) -> list[str]:
        texts = declarations.bracketed(variables, speller, scope.outer)
        self._spelled += texts
        return texts

    def _signature(
        self,
        scope: Scope,
        header: Header,
        signature: Signature,
        speller: Speller,
        own: list[Variable],
        has_overloads: bool,
    ) -> None:
        node = header.annotated(
            self._annotations(signature, scope, speller),
            self._bracketed(own, scope, speller),
        )
        edit = header.replace_with(node, self._lines)
        end = header.end + len(header.rest_of_line)
        text = edit.text + self._source.text[edit.end : end]
        if has_overloads:
            silenced = noqa.without_missing_types(text)
        else:
            silenced = noqa.updated(text, header.text, signature.annotations, self._style)
        self._edits.append(edit if silenced == text else Edit(edit.start, end, silenced))
        if line := annotations.type_comment_line(scope):
            self._edits.append(
                Edit(self._source.line_start(line), self._source.line_start(line + 1), "")
            )
        old = {p.arg: p.annotation for p in tree.all_parameters(scope.arguments)}
        old[RETURN] = scope.return_annotation
        self._replaced.update(filter(None, (old[name] for name in signature.annotations)))

    def _overloads(
        self,
        scope: Scope,
        header: Header,
        stubs: list[Signature],
        speller: Speller,
        around: set[Variable] | None,
    ) -> None:
        """`around` holds the variables already in brackets, and is None without brackets."""
        assert isinstance(scope.node, tree.Function)
        kinds = [
            f"@{name}" for name in ("staticmethod", "classmethod") if scope.has_decorator(name)
        ]
        lines = []
        for stub in stubs:
            own = [] if around is None else _own_variables(stub, around)
            node = header.annotated(
                self._annotations(stub, scope, speller),
                self._bracketed(own, scope, speller),
            )
            marks = [f"@{speller.runtime_word('overload', scope.outer)}", *kinds]
            lines += [header.indent + mark for mark in marks]
            text = "\n".join(headers.stub(node, stub, header.indent, self._lines)).lstrip()
            lines.append(
                header.indent + noqa.updated(text, header.text, stub.annotations, self._style)
            )
        self._insert_above(first_line(scope.node), "".join(f"{line}\n" for line in lines))

    def _insert_above(self, line: int, text: str) -> None:
        self._edits.append(self._source.insertion(line, text))

    def _make_generic(self, scope: Scope, plan: Plan, speller: Speller, brackets: bool) -> None:
        source = self._source
        assert isinstance(scope.node, ast.ClassDef)
        bases = [base for base in scope.node.bases if not tree.is_name(base, "object")]
        found = _CLASS_OPENING.match(source.text, source.start(scope.node))
        assert found is not None
        start, end = found.end("name"), found.end()
        names = ", ".join(speller.lazily(variable, scope) for variable in plan.class_variables)
        if brackets:
            text = f"[{', '.join(self._bracketed(plan.class_variables, scope, speller))}]"
        else:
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
        self._spelled += texts
        if isinstance(first, ast.Expr) and tree.string_value(first.value) is not None:
            line, text = last_line(first) + 1, "\n" + "".join(texts)
        else:
            line, text = imports.start_of_comments_above(source, first_line(first)), "".join(texts)
        self._insert_above(line, text + ("\n" if source.line(line).strip() else ""))

    def _protocol(self, site: Kind, brackets: bool) -> str:
        attributes = site.effect.attributes
        has_erased_methods = any(each.may_be_an_erased_method for each in site.applications)
        key = attributes, has_erased_methods
        if key not in self._protocols:
            name = self._protocols[key] = self._class_name(site, "function")
            speller = self._speller(declarations.protocol_variables(attributes), site, brackets)
            text = declarations.protocol(
                name, attributes, speller, self._lines, brackets, has_erased_methods
            )
            self._declare_above(site, text)
        return self._protocols[key]

    def _decorator_protocol(self, site: Kind, plan: Plan, speller: Speller) -> str:
        offered = tuple(Form(form.takes, form.gives) for form in plan.decorator_protocol)
        if offered not in self._protocols:
            name = self._protocols[offered] = self._class_name(site, "decorator")
            text = declarations.decorator_protocol(
                name, offered, speller, self._lines, plan.has_brackets
            )
            self._declare_above(site, text)
        return self._protocols[offered]

    def _class_name(self, site: Kind, last: str) -> str:
        words = [*site.scope.qualified_name.split("."), last]
        name = "_" + "".join(part.title() for word in words for part in word.split("_"))
        while not self._style.is_unused(name) or name in self._protocols.values():
            name += "_"
        return name

    def _declare_above(self, site: Kind, text: str) -> None:
        self._spelled.append(text)
        line = imports.start_of_comments_above(self._source, self._top_line(site))
        line = line if line > 1 else self._top_line(site)
        blank = sum(not self._source.line(n).strip() for n in range(max(1, line - 2), line))
        is_top = line == imports.first_line_for_code(self._source, self._module.node)
        self._insert_above(line, "\n" * (0 if is_top else 2 - blank) + text + "\n\n")

    def _cast(self, cast: Cast, speller: Speller) -> None:
        source, node = self._source, cast.node
        statement = outermost_statement(node, cast.scope)
        strings = [each for each in cast.scope.ancestors(node) if isinstance(each, ast.JoinedStr)]
        in_string = "".join(map(source.segment, strings))
        target = speller.cast_target(cast.type, cast.scope, in_string)
        self._spelled.append(target)
        if isinstance(node, ast.Call) and without_cast(node, cast.scope) is not node:
            if annotations.read_annotation(node.args[0], cast.scope) == cast.type:
                return
            self._replaced.add(node.args[0])
            edits = [Edit(source.start(node.args[0]), source.end(node.args[0]), target)]
            self._cast_names.add(ast.unparse(node.func))
        else:
            name = speller.runtime_word("cast", cast.scope)
            self._cast_names.add(name)
            targets = [target]
            if cast.by_way_of:
                targets.append(speller.cast_target(cast.by_way_of, cast.scope, in_string))
            edits = statements.wrapping(source, node, [f"{name}({each}, " for each in targets])
        self._in_statements[statement] += edits

    def finish(self) -> Rewrite:
        for statement, edits in self._in_statements.items():
            self._edits += statements.tidied(self._source, statement, edits, self._lines)
        newline = self._source.newline
        edits = [*self._preamble(), *self._edits]
        return Rewrite(
            [
                edit._replace(text=with_newlines(edit.text, newline))
                for edit in edits
                if edit.text or edit.end > edit.start
            ],
            frozenset(self._cast_names),
        )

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
        edits = editor.edits(newly_unused(self._module, self._replaced, [*self._spelled, text]))
        return [
            *edits,
            *below_guard,
            declarations.place_variables(text, anchor, style, bool(edits)),
        ]


def _own_variables(signature: Signature, around: set[Variable]) -> list[Variable]:
    found = types.variables(*signature.annotations.values())
    own = [variable for variable in found if not variable.declared and variable not in around]
    return sorted(own, key=lambda variable: not variable.is_param_spec)
