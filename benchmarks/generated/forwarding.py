"""Compose chains of functions and classes that pass their arguments on, and run them.

A call works if it returns, with each `int` and `str` annotation on its way enforced.
"""

import ast
import contextlib
import io
import itertools
import random
import re
import warnings

from generated import values
from generated.composing import Nesting, with_imports
from generated.fragments import FORWARDING_KINDS, FragmentError
from generated.judging import Trial
from generated.running import INVALID, INVALID_WITH_KEYWORD, VALID

ENDS = """\
def ship({0}) -> Decimal:
    return Decimal(1)
class Kiln:
    def __init__(self, {0}) -> None:
        self.name = name
class Oven:
    def bake(self, {0}) -> Decimal:
        return Decimal(1)
"""
# The steps of paths.txt that fit. After one that swallows an error, every call would work.
PATHS = ("logs_and_raises", "skips_for_a_keyword", "helper_asks_for_a_keyword", "matches_a_keyword")
CHAIN_LENGTHS = (1, 1, 2, 2, 3)
SHARE_OF_PLAIN_SIGNATURES = 0.4
SHARE_WITH_A_STEP = 0.35
MOST_ATTEMPTS = 300


def is_usable(fragment):
    if fragment.kind != "step":
        return fragment.kind in FORWARDING_KINDS
    if re.search(r"\bfn\b", fragment.section("code")) or fragment.section("decorator"):
        return False
    return fragment.file == "arguments.txt" or fragment.name in PATHS


def definition(fragment):
    return ast.parse(fragment.section("code")).body[0]


class Chain:
    """A module that grows by a link at a time, each built on those before it."""

    def __init__(self, callee):
        self.parts = [ENDS.format(ast.unparse(definition(callee).args))]
        self.names = {"LAST": "ship", "KILN": "Kiln", "OVEN": "Oven"}
        self.fragments, self.entries, self.links = [callee.name], [], 0

    def add(self, link, signature, steps, is_annotated):
        self.links += 1
        new = self.names["NEW"] = f"Link{self.links}"
        self.names["PARAMETERS"] = parameters(signature, is_annotated)
        call = ast.unparse(definition(signature).body[0])
        layers = [step.section("code") for step in steps]
        tree = ast.parse(self.filled(link.section("code")))
        tree = Nesting([*layers, "return CALL"], call, {}).visit(tree)
        self.parts += [step.section("module") for step in steps]
        self.parts.append(ast.unparse(with_results(tree, is_annotated)) + "\n")
        self.fragments += [each.name for each in (link, signature, *steps)]
        entries = self.filled(link.section("applied") or "NEW(ARGUMENTS)").strip().splitlines()
        self.entries += entries
        if entries[0].endswith("(ARGUMENTS)"):
            self.names["LAST"] = entries[0].removesuffix("(ARGUMENTS)")
        for family in ("KILN", "OVEN"):
            if re.search(rf"^class \w+\(.*\b{family}\b", link.section("code"), re.MULTILINE):
                self.names[family] = new
        return entries[0]

    def filled(self, code):
        return re.sub("|".join(self.names), lambda found: self.names[found[0]], code)

    def code(self):
        return "".join(self.parts)


def parameters(signature, is_annotated):
    arguments = definition(signature).args
    if is_annotated:
        for starred in filter(None, (arguments.vararg, arguments.kwarg)):
            starred.annotation = ast.Name("typing.Any")
    return ast.unparse(arguments)


class WithoutReturn(ast.NodeTransformer):
    def visit_Return(self, statement):
        if isinstance(statement.value, ast.Call):
            return ast.Expr(statement.value)
        return ast.Return()


def with_results(tree, is_annotated):
    """Lets constructors return nothing, and annotates the result beside `**kwargs: Any`."""
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef("__init__"):
                WithoutReturn().visit(node)
                result = ast.Constant(None)
            case ast.FunctionDef():
                result = ast.Name("typing.Any")
            case _:
                continue
        if is_annotated and "typing.Any" in ast.unparse(node.args):
            node.returns = result
    return tree


def with_types_enforced(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            for each in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs):
                if each.annotation and (kind := ast.unparse(each.annotation)) in ("int", "str"):
                    node.body[:0] = ast.parse(f"assert isinstance({each.arg}, {kind})").body
        if isinstance(node, ast.ClassDef) and node.decorator_list:
            fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
            tests = [f"isinstance(self.{f.target.id}, {f.annotation.id})" for f in fields]
            node.body += ast.parse(f"def __post_init__(self): assert {' and '.join(tests)}").body
    return compile(tree, "<generated>", "exec")


def argument_lists(code):
    words = set()
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Constant(str(word)) | ast.arg(word) if word.isidentifier():
                words.add(word)
    words -= {"self", "cls", "args", "kwargs", "given", "named", "name", "size", "scale"}
    more = [form.format(word) for word in sorted(words) for form in INVALID_WITH_KEYWORD]
    return [*VALID, *INVALID, "name='tea'", "'tea', size=1, scale=2", *more]


def run(code, calls):
    """Returns the calls that work, each with the values that it gave, and the module's names."""
    compiled, found = with_types_enforced(with_imports(code)), {}
    calls = {call: compile(call, "<call>", "eval") for call in calls}
    for switch in (False, True):
        module = {"__name__": values.MODULE, "ON": switch}
        exec(compiled, module)
        for text, call in calls.items():
            with contextlib.suppress(Exception):
                value = eval(call, module)
                found.setdefault(text, []).append(values.expression(value))
    return found, module


def spoiled(call):
    """Returns a call with a keyword that nothing names, and with its first number as a string."""
    found = [re.sub(r"(?<=[^(])\)$", ", )", call)[:-1] + "unheard_of=1)"]
    if (mistyped := re.sub(r"(?<=[ (=])1\b", "'1'", call, count=1)) != call:
        found.append(mistyped)
    return found


def trial_of(chain, last_entry):
    """Returns None unless some call of the last link works."""
    code, lists = chain.code(), argument_lists(chain.code())
    calls = {e: [e.replace("ARGUMENTS", each) for each in lists] for e in chain.entries}
    working, module = run(code, itertools.chain(*calls.values()))
    if not working.keys() & calls[last_entry]:
        return None
    accepted, wrong = [], []
    for entry in chain.entries:
        good = [call for call in calls[entry] if call in working]
        results = {value: call for call in reversed(good) for value in working[call]}
        accepted += [*good, *(f"admits({call})({value})" for value, call in results.items())]
        wrong += [each for call in good[:1] for each in spoiled(call) if "unheard" not in call]
    harmless, _ = run(code, wrong)
    own = "|".join(name for name in module if name.startswith(("Link", "Kiln", "ship")))

    def qualified(statements):
        return [re.sub(rf"(?<![.\w])({own})\b", rf"{values.MODULE}.\1", s) for s in statements]

    source = with_imports(f'ON = bool(os.environ.get("ON"))\n{code}')
    rejected = qualified(call for call in wrong if call not in harmless)
    return Trial(source, tuple(dict.fromkeys(chain.fragments)), qualified(accepted), rejected)


def draw(fragments, chance, wanted):
    """Returns a chain, and how its last link is called."""
    usable = list(filter(is_usable, fragments.values()))

    def one(kind):
        if wanted and wanted.kind == kind and chance.random() < 0.7:
            return wanted
        if kind == "signature" and chance.random() < SHARE_OF_PLAIN_SIGNATURES:
            return fragments["passes_both"]
        return chance.choice([each for each in usable if each.kind == kind])

    chain, is_annotated = Chain(one("callee")), chance.random() < 0.5
    for _ in range(chance.choice(CHAIN_LENGTHS)):
        step = one("step")
        steps = []
        if chance.random() < SHARE_WITH_A_STEP and step.name not in chain.fragments:
            steps.append(step)
        entry = chain.add(one("link"), one("signature"), steps, is_annotated)
    return chain, entry


def generate(fragments, seed, number, only=()):
    """Returns one trial, which depends on no other. It uses one of `only`, if there are any."""
    chance = random.Random(f"{seed} {number}")
    wanted = None
    if only:
        wanted = only[number % len(only)]
    for _ in range(MOST_ATTEMPTS):
        chain, entry = draw(fragments, chance, wanted)
        if wanted and wanted.name not in chain.fragments:
            continue
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            # Some links do not fit together: they clash in a parameter, a base or a metaclass.
            with contextlib.suppress(SyntaxError, TypeError, AttributeError):
                if trial := trial_of(chain, entry):
                    return trial
    raise FragmentError(f"{wanted.name}: no call works through this fragment")
