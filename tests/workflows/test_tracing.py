"""Which methods the last line of a module leads to. `Order.total` is only a namesake."""

import pytest

from paramspec_lint.checkers.diagnostics import Diagnostic
from paramspec_lint.checkers.tracing import Tracer

SHOP = """
class Cart:
    def __init__(self): ...
    def total(self): ...
class Order:
    def total(self): ...
class Big(Cart): ...
class Own(Cart):
    def total(self): ...
class Till:
    def __init__(self, cart: "Cart"):
        self.cart = cart
def make() -> list[Cart]: ...
def untyped():
    return Cart()
"""


def traced(folder, text, infers_results=False):
    files = {
        "shop/__init__.py": "from .models import *\nfrom .models import Cart as Basket\n",
        "shop/models.py": SHOP,
        "shop/use.py": text,
    }
    (folder / "shop").mkdir()
    for name, content in files.items():
        (folder / name).write_text(content)
    paths = [str(folder / name) for name in files]
    error = Diagnostic(paths[-1], len(text.splitlines()), 1, "misc", "wrong")
    symbols = Tracer(paths, {}, infers_results).behind_statement(error)
    return [each.name for each in symbols if each.name.endswith(".total")]


@pytest.mark.parametrize(
    "text",
    [
        "from shop import Basket\nBasket().total()",
        "import shop.models\nshop.models.Big().total()",
        "from . import models as m\ndef f(till: m.Till):\n    till.cart.total()",
        "from shop import *\nfor cart in make():\n    n = cart.total()\nn.upper()",
        "from shop import Big\nclass A(Big):\n    def f(self):\n        self.total()",
        "from shop import Cart\nclass Cart(Cart):\n    def f(self):\n        super().total()",
    ],
)
def test_a_method_is_found_by_its_receiver(tmp_path, text):
    assert traced(tmp_path, text) == ["Cart.total"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("from shop import Own\nOwn().total()", ["Own.total"]),
        ("def f(thing):\n    thing.total()", []),
        ("from shop import untyped\nuntyped().total()", []),
        ("from shop.use import a\nclass B(B.C): ...\nb = b.total\nB.total(a, b)", []),
    ],
)
def test_nothing_is_found_by_its_name_alone(tmp_path, text, found):
    assert traced(tmp_path, text) == found


def test_a_result_is_followed_for_a_checker_that_infers_it(tmp_path):
    text = "from shop import untyped\nuntyped().total()"
    assert traced(tmp_path, text, infers_results=True) == ["Cart.total"]
