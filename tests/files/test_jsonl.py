import pytest

from pytest_toolscore import ToolscoreError
from pytest_toolscore.files.jsonl import AppendLog, read_jsonl


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_blank_lines_and_encodings_change_nothing(path, encoding):
    path.write_bytes('{"a": "é\u2028"}\r\n\r\n{"b": 2}'.encode(encoding))
    assert list(read_jsonl(path)) == [(1, {"a": "é\u2028"}), (3, {"b": 2})]


def test_a_corrupt_line_in_the_middle_is_named(path):
    path.write_text('{"a": 1}\n{"b": \n{"c": 3}\n')
    with pytest.raises(ToolscoreError, match=r"log.jsonl:2: not valid JSON"):
        list(read_jsonl(path, torn_end=True))


@pytest.mark.parametrize("kept", range(1, 14))
def test_a_line_torn_anywhere_costs_only_itself(path, kept):
    path.write_bytes(b'{"a": 1}\n' + '{"b": "café"}'.encode()[:kept])
    assert [value for _, value in read_jsonl(path, torn_end=True)] == [{"a": 1}]
    with AppendLog(path) as log:
        log.append('{"c": 3}')
    assert [value for _, value in read_jsonl(path)] == [{"a": 1}, {"c": 3}]


def test_a_whole_last_line_without_a_newline_is_kept(path):
    path.write_text('{"a": 1}')
    with AppendLog(path) as log:
        log.append("{}")
    assert path.read_text() == '{"a": 1}\n{}\n'


@pytest.mark.parametrize("text", ["my notes", "{name: notes}", '{"a":\n{"b": 1}}', "[\n1"])
def test_a_file_of_something_else_is_left_alone(path, text):
    path.write_text(text)
    with pytest.raises(ToolscoreError, match=r"does not hold JSON lines|not valid JSON"):
        AppendLog(path)
    assert path.read_text() == text


def test_a_second_writer_is_refused(path):
    with AppendLog(path), pytest.raises(ToolscoreError, match="another process is writing"):
        AppendLog(path)
