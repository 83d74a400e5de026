"""Properties of the baseline's reader and writer."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paramspec_lint.baseline.entries import Entry, Step
from paramspec_lint.baseline.file_format import dump
from paramspec_lint.baseline.file_format import parse as parse_document
from paramspec_lint.baseline.fingerprints import Fingerprint, Words
from paramspec_lint.baseline.observations import Loss
from paramspec_lint.baseline.templates import SignatureText, from_template, to_template
from paramspec_lint.errors import ParamspecLintError

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
# With what breaks naive readers: quotes, line separators, and the bytes of a path not in UTF-8.
texts = st.text(
    st.sampled_from('ab._/ #"\\\n\r\t\0é日\u2028\x85\ufeff\udce9<='), min_size=1, max_size=8
)
losses = st.sampled_from([Loss.NONE, Loss.PARAMETERS, Loss.RESULT, Loss.BOTH])
steps = st.one_of(
    st.builds(Step, texts, st.just(True), losses, st.sampled_from(["", "abcdefgh"])),
    st.builds(Step, texts, st.just(False), st.just(Loss.NONE)),
)
stacks = st.lists(steps, min_size=1, max_size=3).map(tuple)
entries = st.lists(
    st.builds(Entry, texts, texts, st.sampled_from(["", "abcdefgh"]), stacks, texts), max_size=4
)
STACK = (Step("d", True, Loss.BOTH),)
FINGERPRINT = Fingerprint(Words(frozenset({"abc", "def"}), frozenset()), ("abcdefgh",))
WHOLE = dump([Entry("é.py", name, "", STACK, "Any", ("a.B",), FINGERPRINT) for name in "fg"])
SAMPLE = b"".join(line for line in WHOLE.splitlines(True) if line[:2] not in (b"#:", b"\n"))


def parse(content, name):
    [entries] = parse_document(content, name).sides
    return list(entries)


@quick
@given(entries, st.randoms())
def test_what_is_written_is_read_back_one_line_each(written, random):
    content = dump(written)
    assert sorted(map(repr, parse(content, "b"))) == sorted(map(repr, written))
    assert content.count(b"\n{") == len(written)
    random.shuffle(written)
    assert dump(written) == content


@quick
@given(entries, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\r\n", "\r"]))
def test_how_an_editor_saves_it_changes_nothing(written, encoding, newline):
    content = dump(written)
    saved = content.decode().rstrip("\n").replace("\n", f" {newline}{newline}").encode(encoding)
    assert parse(saved, "b") == parse(content, "b")


@settings(quick, max_examples=400)
@given(
    st.integers(0, len(SAMPLE)),
    st.integers(0, 12),
    st.binary(max_size=6) | st.sampled_from([b"[", b"{", b'"', b"null", b"1e999", b"\n", b"[[]]"]),
)
def test_any_damage_is_read_or_gives_one_line_that_names_the_file(at, length, junk):
    try:
        read = parse(SAMPLE[:at] + junk + SAMPLE[at + length :], "name.txt")
    except ParamspecLintError as error:
        assert str(error).startswith("name.txt")
        assert "\n" not in str(error)
    else:
        assert set(parse(dump(read), "b")) == set(read)


@quick
@given(st.permutations([*WHOLE.splitlines(), b"# Licence", b"#", b"#: mine"]), st.booleans())
def test_the_order_of_lines_and_comments_make_no_difference(lines, without_comments):
    content = b"\n".join(line for line in lines if not (without_comments and line[:1] == b"#"))
    document = parse_document(content, "b")
    assert dump(document.sides[0]) == WHOLE
    if not without_comments:
        rewritten = dump(document.sides[0], document.comments)
        assert sorted(filter(None, rewritten.splitlines())) == sorted(filter(None, lines))


def test_a_file_cut_inside_a_line_never_gives_a_wrong_entry():
    whole = parse(SAMPLE, "b")
    for length in range(len(SAMPLE)):
        with contextlib.suppress(ParamspecLintError):
            read = parse(SAMPLE[:length], "b")
            assert read == whole[: len(read)]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "b: .* does not give the format"),
        (SAMPLE.replace(b"format 3", b"format 0"), "b: .* no format 0"),
        (SAMPLE.replace(b"format 3", b"format 12"), "b: .* format 12, which is newer"),
        (SAMPLE + b"<<<<<<< HEAD\n=======\n", "b:4: .* no end marker"),
        (SAMPLE.replace("é".encode(), b"\xe9"), "b: .* not UTF-8"),
        (SAMPLE.replace(b"erases", b"erazes"), "b:2: .* not a valid entry"),
        (SAMPLE + b"[" * 100_000, "b:4: .* not a valid entry"),
    ],
    ids=["empty", "format 0", "newer", "merge", "latin-1", "effect", "deep"],
)
def test_each_kind_of_damage_is_named(content, cause):
    with pytest.raises(ParamspecLintError, match=cause):
        parse(content, "b")


types = st.sampled_from(["int", "None", "Any", "list[int]", "int | str", "result", "item"])
parameters = st.lists(st.sampled_from(["self", "x: int", "int", "*", "..."]), max_size=3).map(tuple)
signatures = st.builds(SignatureText, parameters, types, st.none() | types)


@settings(quick, max_examples=200)
@given(signatures, signatures, st.sampled_from(["{}", "property {}", "Task[{}]", "{} | None"]))
def test_a_template_gives_back_the_type_it_was_made_from(own, decorated, frame):
    text = frame.format(decorated.text)
    assert from_template(to_template(text, own), own) == text
