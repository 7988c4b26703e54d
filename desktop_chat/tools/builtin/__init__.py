"""The built-in tools, as the model sees them.

This module loads at launch, so each tool imports its code when it runs, on its own thread.
"""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import Any

from desktop_chat.network.route import Route
from desktop_chat.tools.builtin.background import in_background
from desktop_chat.tools.builtin.wiki.source import Source
from desktop_chat.tools.protocol import Tool
lazy from desktop_chat.tools.builtin.calculator import expression
lazy from desktop_chat.tools.builtin.clock import get_current_datetime
lazy from desktop_chat.tools.builtin.wiki import lookup


def builtin_tools(wikipedia_api: str | None = None, route: Callable[[], Route] = Route) -> list[Tool]:
    """`wikipedia_api` is any MediaWiki api.php, used in place of Wikipedia for every language."""
    source = Source(wikipedia_api, route)
    language = _string('Wikipedia language code, such as "de" or "ja". Default "en".', 20)
    return [
        Tool(
            "get_article",
            "Read a Wikipedia article, with its infobox and tables. Use it for facts about a person, "
            "place, work or event, above all recent ones. Look up one subject per call. If no article "
            "has that exact title, the best search match is returned. A long article comes in parts, "
            "with an outline: call again with `section` to read more.",
            _schema(
                ["search_term"],
                search_term=_string('The title or subject, such as "Marie Curie". Not a question.', 300),
                language=language,
                section=_string("Omit at first. A heading or number from the article's outline.", 300),
            ),
            in_background(partial(_get_article, source)),
        ),
        Tool(
            "search_wikipedia",
            "Search Wikipedia and list matching article titles, each with a short excerpt. Use it when "
            "you do not know which article to read, then call get_article with one of the titles.",
            _schema(
                ["query"],
                query=_string("A few keywords.", 300),
                language=language,
                limit={
                    "type": "integer",
                    "minimum": 1,
                    "maximum": 20,
                    "description": "How many results to list. Default 5.",
                },
            ),
            in_background(partial(_search_wikipedia, source)),
        ),
        Tool(
            "get_current_datetime",
            "Get the current date, time and day of the week. Use it whenever the answer depends on "
            "today's date or on the time somewhere.",
            _schema(
                [],
                timezone=_string('IANA name, such as "Asia/Tokyo". Omit for the user\'s own zone.', 100),
                format=_string('strftime pattern, such as "%d %B %Y, %H:%M". Omit for ISO 8601.', 200),
            ),
            in_background(_get_current_datetime),
        ),
        Tool(
            "calculate",
            "Evaluate an arithmetic expression. Use it instead of calculating in your head. Supports "
            "+ - * / // ** (power), % (remainder), parentheses, pi, e, and functions such as sqrt, abs, "
            "round, floor, ceil, min, max, exp, log (natural), log10, sin, cos, tan (in radians), "
            "factorial, comb and gcd. No variables, units or thousands separators.",
            _schema(["expression"], expression=_string('For example "(1250 * 1.08) / sqrt(16)".', 1000)),
            in_background(_calculate),
        ),
    ]


def _schema(required: list[str], **properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _string(description: str, max_length: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": max_length, "description": description}


def _get_article(source: Source, arguments: dict[str, Any], cancelled: Event) -> str:
    return lookup.get_article(source, cancelled, **arguments)


def _search_wikipedia(source: Source, arguments: dict[str, Any], cancelled: Event) -> str:
    return lookup.search_wikipedia(source, cancelled, **arguments)


def _get_current_datetime(arguments: dict[str, Any], _cancelled: Event) -> dict[str, str]:
    return get_current_datetime(**arguments)


def _calculate(arguments: dict[str, Any], _cancelled: Event) -> str:
    return expression.calculate(**arguments)
