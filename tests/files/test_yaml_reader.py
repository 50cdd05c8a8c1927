import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_toolscore import ToolscoreError
from pytest_toolscore.files.yaml_reader import parse_yaml, read_yaml

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1.10", "1.10"),
        ("no", "no"),
        ("12:30", "12:30"),
        ("010", "010"),
        ("2026-08-31", "2026-08-31"),
        ("12e345678", "12e345678"),
        ("1e-3", 0.001),
        ("2.5", 2.5),
        ("-7", -7),
        ("True", True),
        ("~", None),
        ("'7'", "7"),
    ],
)
def test_a_scalar_is_read_as_its_author_meant(written, meant):
    assert parse_yaml(f"on: {written}", "f").data == {"on": meant}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_and_line_ends_change_nothing(tmp_path, encoding):
    (tmp_path / "f.yaml").write_bytes("a: café\r\n\r\nb: |\r\n  x\r\n  y\r\n".encode(encoding))
    assert read_yaml(tmp_path / "f.yaml").data == {"a": "café", "b": "x\ny\n"}


def test_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "f.yaml").write_bytes("a: 1\nb: café\n".encode("cp1252"))
    with pytest.raises(ToolscoreError, match=r"f.yaml:2: byte 0xe9 .* save the file as UTF-8"):
        read_yaml(tmp_path / "f.yaml")


def test_aliases_and_merges_work():
    data = parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}", "f").data
    assert data["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", 'f:3: the key "a" is already on line 1'),
        ("a:\n\tb: 1", "f:2: not valid YAML .* indent with spaces"),
        ("a: 1\n---\nb: 2", "f:3: a second YAML document"),
        ("a: !!python/object:os.system x", "f:1: the tag"),
        ("a: &a [*a]", "names no earlier &anchor"),
        ("[" * 5000 + "]" * 5000, "deeper than 64"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20)),
            "once aliases are expanded",
        ),
    ],
    ids=["repeat", "tab", "documents", "tag", "cycle", "deep", "aliases"],
)
def test_a_bad_document_is_refused_with_line_and_cure(text, message):
    with pytest.raises(ToolscoreError, match=message):
        parse_yaml(text, "f")


@pytest.mark.parametrize(
    "text", ["a:\n  b:\xa0 c", "a: 1\nb:\xa02\nc: 3", "a:\n\xa0\xa0b: 1", "a:\n  -\xa0b"]
)
def test_a_no_break_space_that_stands_for_a_space_is_named(text):
    with pytest.raises(ToolscoreError, match=r"f:2: .*no-break space"):
        parse_yaml(text, "f")


def test_a_no_break_space_in_text_is_kept():
    assert parse_yaml('a: 5\xa0kg\nb: "c:\xa0d"', "f").data == {"a": "5\xa0kg", "b": "c:\xa0d"}


def test_a_markdown_fence_is_named():
    with pytest.raises(ToolscoreError, match="remove the ``` lines"):
        parse_yaml("```yaml\na: 1\n```", "f")


@given(JSON, st.sampled_from([None, 2, "\t"]))
def test_json_reads_as_itself(value, indent):
    assert parse_yaml(json.dumps(value, indent=indent), "f").data == value


@given(st.text(alphabet="ab:-?[]{},&*!|>'\"#% \n\t\x00é", max_size=40))
def test_any_text_is_read_or_refused_by_name(text):
    try:
        assert parse_yaml(text, "f").source == "f"
    except ToolscoreError as error:
        assert str(error).startswith("f:")
