"""Other people's names and schemas become valid ones, and cannot hang the check."""

import pytest

from desktop_chat.conversation.adapting import adapt, free_name
from desktop_chat.tools.checking import schema_problems

SLOW = "^(a|aa)+$"


@pytest.mark.parametrize("wanted", ["files.read", "a/b", "x" * 70, "日本語", ""])
def test_names_are_valid_stable_and_unique(wanted):
    taken = []
    for source in ("one", "two", "two.", "x" * 80):
        name = free_name(wanted, source, taken)
        assert name == free_name(wanted, source, taken) and name not in taken
        assert name.isascii() and name.replace("_", "a").isalnum() and len(name) <= 64
        taken.append(name)


def test_alternatives_at_the_root_are_merged():
    kinds = [{"properties": {"kind": {"const": kind}, kind: {}}, "required": ["kind", kind]} for kind in "ab"]
    schema = adapt(
        {"oneOf": [{"$ref": "#/$defs/A"}, kinds[1]], "$defs": {"A": kinds[0]}, "x-vendor": 1}
    ).schema
    assert schema["properties"] == {"kind": {"anyOf": [{"const": "a"}, {"const": "b"}]}, "a": {}, "b": {}}
    assert (schema["type"], schema["required"]) == ("object", ["kind"]) and not {
        "oneOf",
        "x-vendor",
    } & schema.keys()


def test_a_parameter_may_be_named_like_a_keyword():
    schema = {"type": "object", "properties": {"x-id": {}, "nullable": {"type": "boolean"}}}
    assert adapt(schema) == (schema, [], "")


@pytest.mark.parametrize(
    "schema", [{"type": "array"}, {"$ref": "#"}, {"anyOf": 3}, {"properties": {"a b": {}}}]
)
def test_what_cannot_be_adapted_is_withheld(schema):
    assert "withheld" in adapt(schema).refusal


@pytest.mark.parametrize(
    "schema", [{"additionalProperties": {"pattern": SLOW}}, {"patternProperties": {SLOW: {}}}]
)
async def test_a_slow_pattern_ends(schema, monkeypatch):
    monkeypatch.setattr("desktop_chat.conversation.validation.PATTERN_SECONDS", 0.01)
    text = "a" * 80 + "!"
    (problem,) = await schema_problems(schema, {text: text})
    assert "timed out" in problem


async def test_patterns_still_apply():
    schema = {"patternProperties": {"^n": {"pattern": r"^\p{L}+$"}}, "additionalProperties": False}
    assert await schema_problems(schema, {"name": "Zoë"}) == []
    assert len(await schema_problems(schema, {"name": "7", "other": 1})) == 2
