"""Hints and docstrings in, results out."""

import base64

import jsonschema
import pytest

from tests.tools.python.files import call, failure, tool

HINTED = """
    import datetime, enum
    from dataclasses import dataclass, field
    from typing import Annotated, Literal, Optional, TypedDict, Union

    class Unit(enum.Enum):
        C = "c"

    class Place(TypedDict, total=False):
        unit: Unit

    @dataclass
    class Node:
        day: datetime.date
        children: "list[Node]" = field(default_factory=list)

    def hinted(
        first, /, unit: Unit, place: Place, node: "Node | None", mode: Literal["a", "b"],
        count: Annotated[int, "How many."], either: Union[Unit, int], pair: tuple[int, str],
        tags: set[str], by_id: dict[int, list["Unit"]], unknown: "Missing", ratio: Optional[float] = 0.5,
    ):
        return {name: repr(value) for name, value in locals().items()}
"""
UNIT = {"type": "string", "enum": ["c"]}
DAY = "datetime.date(2027, 1, 2)"
SENT_AND_RECEIVED = {
    "first": ([1], "[1]"),
    "unit": ("c", "<Unit.C: 'c'>"),
    "place": ({"unit": "c"}, "{'unit': <Unit.C: 'c'>}"),
    "node": (
        {"day": "2027-01-02", "children": [{"day": "2027-01-02"}]},
        f"Node(day={DAY}, children=[Node(day={DAY}, children=[])])",
    ),
    "mode": ("b", "'b'"),
    "count": (3.0, "3"),
    "either": (4, "4"),
    "pair": ([1, "a"], "(1, 'a')"),
    "tags": (["a"], "{'a'}"),
    "by_id": ({"1": ["c"]}, "{1: [<Unit.C: 'c'>]}"),
    "unknown": (None, "None"),
    "ratio": (2, "2.0"),
}


@pytest.mark.parametrize("header", ["", "    from __future__ import annotations"])
async def test_hints_give_the_schema_and_the_argument_types(files, header):
    source = await files.load(header + HINTED)
    schema = tool(source, "hinted").input_schema
    properties = schema["properties"]
    assert schema["required"] == list(SENT_AND_RECEIVED)[:-1]
    assert properties["first"] == properties["unknown"] == {}
    assert properties["place"] == {"type": "object", "properties": {"unit": UNIT}}
    assert properties["node"]["anyOf"][0]["required"] == ["day"]
    assert properties["mode"] == {"type": "string", "enum": ["a", "b"]}
    assert properties["count"] == {"type": "integer", "description": "How many."}
    assert properties["by_id"]["additionalProperties"] == {"type": "array", "items": UNIT}
    assert properties["ratio"] == {"anyOf": [{"type": "number"}, {"type": "null"}], "default": 0.5}
    arguments = {name: sent for name, (sent, _) in SENT_AND_RECEIVED.items()}
    jsonschema.validate(arguments, schema)
    received = await call(source, "hinted", **arguments)
    assert received == {name: expected for name, (_, expected) in SENT_AND_RECEIVED.items()}


async def test_hints_may_name_what_is_defined_later_or_only_for_a_type_checker(files):
    source = await files.load("""
        from dataclasses import dataclass
        from typing import TYPE_CHECKING, NamedTuple, TypedDict
        lazy from datetime import date
        if TYPE_CHECKING:
            from elsewhere import Missing

        class Place(TypedDict):
            unknown: Missing
            day: date

        class Pair(NamedTuple):
            unknown: Missing

        @dataclass
        class Node:
            rest: list[int] | Node

        def deferred(unknown: Missing, count: int, place: Place, pair: Pair, node: Node):
            return repr([unknown, count, place["day"], pair, node])
    """)
    properties = tool(source, "deferred").input_schema["properties"]
    assert (properties["unknown"], properties["count"]) == ({}, {"type": "integer"})
    place, node = {"unknown": 2, "day": "2027-01-02"}, {"rest": {"rest": [4]}}
    received = await call(source, "deferred", unknown=0, count=1, place=place, pair={"unknown": 3}, node=node)
    assert received == f"[0, 1, {DAY}, Pair(unknown=3), Node(rest=Node(rest=[4]))]"


async def test_type_statements_and_parameters(files):
    source = await files.load("""
        from datetime import date
        type Keyed[V, K] = dict[K, V]
        type Tree[T] = T | list[Tree[T]]
        type Unknown = list[Missing]

        def generic[N: int](days: Keyed[date, str], count: N, tree: Tree[int], unknown: Unknown):
            return repr([days, count, tree, unknown])
    """)
    properties = tool(source, "generic").input_schema["properties"]
    assert (properties["count"], properties["unknown"]) == ({"type": "integer"}, {})
    received = await call(source, "generic", days={"a": "2027-01-02"}, count=1.0, tree=[2, [3]], unknown=4)
    assert received == f"[{{'a': {DAY}}}, 1, [2, [3]], 4]"


async def test_pydantic_models(files):
    source = await files.load("""
        from typing import Annotated
        from pydantic import BaseModel, Field
        class Item(BaseModel):
            price: float
        class Order(BaseModel):
            items: list[Item]
        def first(order: Order, count: Annotated[int, Field(ge=1, description="How many.")] = 1):
            return order.items[0]
    """)
    schema = tool(source, "first").input_schema
    count = {"type": "integer", "minimum": 1, "description": "How many.", "default": 1}
    assert schema["properties"]["count"] == count
    assert not jsonschema.Draft202012Validator(schema).is_valid({"order": {"items": [{}]}})
    assert await call(source, "first", order={"items": [{"price": 2}]}) == {"price": 2.0}
    assert "price" in await failure(source, "first", order={"items": [{}]})


async def test_docstring_styles(files):
    source = await files.load('''
        def google(city, days):
            """Forecasts.

            Args:
                city (str): A name,
                    such as: Oslo.
                days: How many.

            Returns:
                Text.
            """

        def numpy(city, days):
            """Forecasts.

            Parameters
            ----------
            city : str
                A name,
                such as: Oslo.
            days
                How many.

            Returns
            -------
            Text.
            """

        def rest(city, days):
            """Forecasts.

            :param str city: A name,
                such as: Oslo.
            :param days: How many.
            :type days: int
            :returns: Text.
            """
    ''')
    notes = {"city": {"description": "A name, such as: Oslo."}, "days": {"description": "How many."}}
    assert [each.input_schema["properties"] for each in source.tools] == [notes] * 3
    assert [each.description for each in source.tools] == [
        "Forecasts.\n\nReturns:\n    Text.",
        "Forecasts.\n\nReturns\n-------\nText.",
        "Forecasts.\n\n:returns: Text.",
    ]


async def test_results(files):
    source = await files.load("""
        import dataclasses, datetime, itertools
        from PIL import Image
        Point = dataclasses.make_dataclass("Point", ["x"])
        def mixed():
            day = datetime.datetime(2027, 1, 2)
            return {1: {10, 9}, "at": day, "odd": (float("nan"), Point(1), b"text", b"\\xff", "\\ud800")}
        async def stream():
            yield 1
        def picture(): return "Red", Image.new("RGB", (1, 1))
        def gif(): return b"GIF89a"
        def big(size): return "x" * size
        def endless(): return itertools.count()
        def circular():
            items = []
            items.append(items)
            return items
    """)
    odd = ["NaN", {"x": 1}, "text", "(1 bytes of binary data)", "?"]
    assert await call(source, "mixed") == {"1": [9, 10], "at": "2027-01-02T00:00:00", "odd": odd}
    assert await call(source, "stream") == [1]
    caption, image = (await call(source, "picture")).content
    assert caption == {"type": "text", "text": "Red"}
    assert base64.b64decode(image["source"]["data"]).startswith(b"\x89PNG")
    assert (await call(source, "gif")).content[0]["source"]["media_type"] == "image/gif"
    assert len(await call(source, "big", size=9_000_000)) == 9_000_000
    assert "10 MB" in await failure(source, "big", size=11_000_000)
    assert "1,000,000 items" in await failure(source, "endless")
    assert "contains itself" in await failure(source, "circular")
