import pytest

from tests.support.driving import add_tool


@pytest.fixture(params=["anthropic", "bedrock"])
def provider(request):
    return request.param


@pytest.fixture
def ran(workspace):
    """The arguments that the `weather` tool was really run with."""
    calls = []

    async def weather(arguments):
        calls.append(arguments)
        if arguments["city"] == "Atlantis":
            raise LookupError("no such city")
        return f"Sunny in {arguments['city']}, reading {calls.count(arguments)}"

    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    add_tool(workspace, "weather", weather, schema)
    return calls
