import itertools
import textwrap

import pytest

from paramspec_lint.analysis.excerpts import ExcerptReader


@pytest.fixture
def effect_of(tmp_path, monkeypatch):
    """What the interpreter makes of `@deco`, or of another use of it, in a module of this text."""
    monkeypatch.setenv("PARAMSPEC_LINT_TRACEBACK", "1")
    numbers = itertools.count()

    def ask(source, use="deco"):
        name = f"subject{next(numbers)}"
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
        excerpt = f"from {name} import deco\n@{use}\ndef function(*args, **kwargs): ...\n"
        return ExcerptReader({}).about_a_decorator(excerpt, [str(tmp_path)], {}).answer

    return ask
