import subprocess
import sys

import jsonschema

from desktop_chat.tools.builtin import builtin_tools


def test_definitions():
    tools = builtin_tools()
    assert [tool.name for tool in tools] == [
        "get_article",
        "search_wikipedia",
        "get_current_datetime",
        "calculate",
    ]
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.input_schema["additionalProperties"] is False


def test_listing_the_tools_imports_nothing_heavy():
    script = "import sys, desktop_chat.tools.builtin as b; b.builtin_tools(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"wikipedia", "httpx2", "selectolax", "zoneinfo", "fractions"} & set(modules)
