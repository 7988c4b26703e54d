"""Calls a built-in tool the way the loop does."""

import asyncio

import jsonschema
import pytest

from desktop_chat.tools.builtin import builtin_tools
from desktop_chat.tools.protocol import ToolError

# For tools that need no wiki. Nothing can be requested from it.
NO_WIKI = "none:"


def tool(name, api_url=NO_WIKI):
    return next(each for each in builtin_tools(api_url) if each.name == name)


def call(tool, **arguments):
    jsonschema.validate(arguments, tool.input_schema)
    return asyncio.run(tool.run(arguments, None))


def failure(tool, **arguments):
    with pytest.raises(ToolError) as raised:
        call(tool, **arguments)
    return str(raised.value)
