"""Source as people save it, new syntax, and source that is too much for a parser."""

import codecs

import pytest

from fix.helpers import PLAIN, PLAIN_FIXED, fixed
from paramspec_lint import ParamspecLintError, fix_source


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize("bom", [b"", codecs.BOM_UTF8])
def test_keeps_line_ends_and_bom(newline, bom):
    saved, expected = (bom + text.replace("\n", newline).encode() for text in (PLAIN, PLAIN_FIXED))
    assert fix_source(saved).source == expected


@pytest.mark.parametrize(
    ("encoding", "comment"),
    [
        ("latin-1", "é".encode("latin-1")),
        ("utf-8", "名前".encode()),
        ("cp932", b"\x87\x90\xfa\x4a"),
    ],
)
def test_keeps_the_bytes_of_any_encoding(encoding, comment):
    def saved(text):
        top = f"# coding: {encoding}\n".encode()
        return top + text.encode().replace(b"\n\n    return", b"  # " + comment + b"\n\n    return")

    assert fix_source(saved(PLAIN)).source.replace(b"\n\nfrom", b"\nfrom") == saved(PLAIN_FIXED)


def test_non_ascii_names_do_not_shift_edits():
    result = fixed(PLAIN.replace("(*args", "(größe, *args").replace("wrapper", "hülle"))
    assert "def hülle(größe: Any, *args: Any, **kwargs: Any) -> Any:" in result
    assert result.endswith("    return cast(_F, hülle)\n")


@pytest.mark.parametrize(
    "rest",
    [
        "x = 1",
        "\fx = 1\n",
        "x = 1\r",
        'try:\n    f"{x!r }"\nexcept OSError :\n    pass\n',
        "x = " + " + ".join(["1"] * 900) + "\n",
        "if x:\n    pass\n" + "elif x:\n    pass\n" * 500,
        "type Pair = tuple[int, int]\n",
        'x = f"{"nested"} {1 +\n 2}" "tail"\n',
        'x = t"{x}"\n',
        "try:\n    pass\nexcept* OSError :\n    pass\n",
        "try:\n    pass\nexcept OSError, KeyError:\n    pass\n",
        "def spread(*args: *Ts) -> tuple[*Ts]: ...\n",
    ],
    ids=lambda text: repr(text[:24]),
)
def test_leaves_every_other_byte_alone(rest):
    assert fix_source(f"{PLAIN}\n\n{rest}").source == f"{PLAIN_FIXED}\n\n{rest}"


def test_a_long_expression_inside_the_wrapper():
    chain = " + ".join(["1"] * 900)
    assert "_P.args" in fixed(
        PLAIN.replace("        return fn", f"        print({chain})\n        return fn")
    )


def test_sees_into_an_f_string_of_newer_syntax():
    source = PLAIN.replace(
        "        return fn", '        print(f"{kwargs.pop("x")}")\n        return fn'
    )
    result = fix_source(source)
    assert result.source == source
    assert 'kwargs.pop("x")' in result.findings[0].reason


@pytest.mark.parametrize(
    "line", ['greeting = t"{name}"\n', "try:\n    pass\nexcept OSError, KeyError:\n    pass\n"]
)
def test_reads_the_syntax_of_python_3_14(line):
    assert "_P.args" in fixed(PLAIN + line)


def test_an_empty_file():
    assert fix_source(b"").source == b""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"def broken(:\n", "cannot parse line 1"),
        (b"x = 1\n\xff\n", "cannot decode line 2"),
        (b"# coding: nonsense\n", "unknown encoding"),
        ("x = 1\n".encode("utf-16"), "UTF-16"),
        (b"x = 1\0\n", "null bytes"),
        (b"x = " + b"[" * 5000 + b"]" * 5000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_bad_source_names_the_file_and_the_cause(content, cause):
    with pytest.raises(ParamspecLintError, match=f"^bad.py: .*{cause}"):
        fix_source(content, filename="bad.py")


def test_a_wrapper_with_a_long_chain_of_branches_is_followed(project):
    call = "        return fn(*args, **kwargs)\n"
    branches = "".join(f"        elif MODE == {n}:\n    {call}" for n in range(900))
    project.write({"a.py": PLAIN.replace(call, f"        if MODE:\n    {call}{branches}{call}")})
    assert "would fix `logged`" in project.fix("--check").stdout


def test_files_past_the_limits_get_one_line_each(project):
    deep = "if x:\n    pass\n" + "elif x:\n    pass\n" * 30_000
    chain = "type X = int\nx = " + "+".join(["1"] * 200_000)
    project.write(
        {"deep.py": deep, "chain.py": chain, "huge.py": b"#" * 10_000_001, "good.py": PLAIN}
    )
    result = project.fix("-q")
    assert result.returncode == 2
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [
        "chain.py",
        "deep.py",
        "huge.py",
    ]
    assert project.read("good.py") == PLAIN_FIXED


def test_non_ascii_paths_under_a_c_locale(project):
    project.write({"größe/名.py": PLAIN.replace("logged", "größe")})
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "größe/名.py:1:1" in project.check(env=locale).stdout
    assert "größe/名.py:1: fixed `größe`" in project.fix(env=locale).stdout


def test_an_f_string_in_a_signature_that_gets_newer_syntax(project):
    settings = 'target-version = "py312"\nlint.select = ["UP047"]\n'
    source = PLAIN.replace("(fn)", '(fn, label=f"in {__name__}")')
    project.write({"ruff.toml": settings, "a.py": source})
    assert project.fix("-q").stderr == ""
    assert "def logged[**P, R](" in project.read("a.py")
