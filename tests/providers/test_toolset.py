import re

from hypothesis import given
from hypothesis import strategies as st

from pytest_toolscore.providers.toolset import by_wire_name, offered
from pytest_toolscore.records import Tool

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
NAMES = st.text("ab._/é", max_size=5) | st.text("ab.", max_size=3).map(lambda s: "x" * 62 + s)


@given(st.lists(st.tuples(NAMES, st.sampled_from(["a", "a.", "a_", None])), unique=True))
def test_every_tool_gets_a_legal_name_of_its_own(pairs):
    tools = [Tool(name=name, server=server) for name, server in pairs]
    named = by_wire_name(tools)
    assert list(named.values()) == tools
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in named)


def test_a_name_changes_only_as_much_as_it_must():
    pairs = [("a_b", "s"), ("a.b", "s"), ("c.d", "s"), ("read", "s"), ("read", "t")]
    names = list(by_wire_name([Tool(name=name, server=server) for name, server in pairs]))
    assert names[1].startswith("a_b_")
    assert [names[0], *names[2:]] == ["a_b", "c_d", "s__read", "t__read"]


def test_branches_at_the_root_become_properties_and_a_sentence():
    by_name = {"properties": {"name": TEXT, "at": TEXT}, "required": ["name", "at"]}
    schema = {
        "$defs": {"ById": {"properties": {"id": NUMBER, "at": NUMBER}, "required": ["id", "at"]}},
        "anyOf": [{"$ref": "#/$defs/ById"}, by_name],
        "allOf": [{"properties": {"why": TEXT}, "required": ["why"]}],
    }
    tool = offered("find", Tool(name="find", description="Finds.", input_schema=schema))
    assert tool.input_schema == {
        "$defs": schema["$defs"],
        "type": "object",
        "properties": {"id": NUMBER, "at": {"anyOf": [NUMBER, TEXT]}, "name": TEXT, "why": TEXT},
        "required": ["at", "why"],
    }
    assert tool.description.startswith("Finds.") and '"anyOf"' in tool.description


def test_an_ordinary_schema_is_unchanged_and_an_empty_one_is_completed():
    schema = {"type": "object", "properties": {"n": {"anyOf": [TEXT, NUMBER]}}, "required": ["n"]}
    assert offered("t", Tool(name="t", input_schema=schema)).input_schema == schema
    assert offered("t", Tool(name="t")).input_schema == {"type": "object", "properties": {}}


def test_a_looping_or_malformed_schema_is_still_offered():
    loop = {"anyOf": [{"$ref": "#/$defs/Loop"}, True, {"properties": 3, "required": "x"}]}
    tool = offered("t", Tool(name="t", input_schema={"$defs": {"Loop": loop}, **loop, "oneOf": 1}))
    assert set(tool.input_schema) == {"$defs", "type", "properties", "required"}
