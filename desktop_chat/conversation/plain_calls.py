"""The calls of the built-in and the web tools, in everyday words."""

import re
from typing import Any

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.jsontext import parse
from desktop_chat.conversation.wording import counted

_ARTICLE = re.compile(r"Title: (.*)\nURL: (https?://\S+)\n")


def describe_call(tool: str, arguments: Any) -> str:
    """Empty for any other tool, and for arguments of another shape."""
    match tool, arguments:
        case "get_article", {"search_term": str(term), "section": str(section)} if section:
            return f"Read the section “{section}” of “{term}” on Wikipedia"
        case "get_article", {"search_term": str(term)}:
            return f"Look up “{term}” on Wikipedia"
        case "search_wikipedia", {"query": str(query)}:
            return f"Search Wikipedia for “{query}”"
        case "get_current_datetime", {"timezone": str(zone)} if zone:
            return f"Check the date and time in {zone.rpartition('/')[2].replace('_', ' ')}"
        case "get_current_datetime", dict():
            return "Check the date and time"
        case "calculate", {"expression": str(expression)}:
            return f"Work out {expression}"
        case "web_search", {"query": str(query)}:
            return f"Search the web for “{query}”"
        case "web_fetch", {"url": str(url)}:
            return f"Read the page {url}"
    return ""


def describe_result(tool: str, text: str) -> tuple[str, str]:
    """What a built-in tool found, and the address where a person can read it. Either may be empty."""
    if tool == "get_article" and (article := _ARTICLE.match(text)):
        return f"Found the article “{article[1]}”", article[2]
    if tool == "search_wikipedia" and (titles := re.findall(r'^- "(.*?)": ', text, re.MULTILINE)):
        return f"Found {counted(len(titles), 'article')}: {', '.join(titles)}", ""
    if tool == "get_current_datetime" and text.startswith("{"):
        return _moment(text), ""
    return "", ""


def _moment(text: str) -> str:
    try:
        clock = parse(text)
    except ValueError:
        return ""
    return re.sub(r"(?<=\d)T(\d\d:\d\d):\d\d\S*", r", \1", " · ".join(map(str, clock.values())))


def describe_server_result(block: Block) -> tuple[str, str]:
    """The same for a tool that ran on the server."""
    match block.get("content"):
        case {"error_code": str(code)}:
            return code.replace("_", " ").capitalize(), ""
        case {"url": str(url), "content": dict(page)}:
            return f"Read “{page.get('title') or url}”", url
        case list(found) if block.get("type") == "web_search_tool_result":
            sites = dict.fromkeys(
                _site(str(page.get("url"))) for page in found if isinstance(page, dict) and "url" in page
            )
            return f"Found {counted(len(found), 'page')}: {', '.join(sites)}".removesuffix(": "), ""
    return "", ""


def _site(url: str) -> str:
    return re.sub(r"^\w+://(www\.)?|/.*", "", url)
