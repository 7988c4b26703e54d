"""Gets answers past the library, which rejects a whole list or result for one item that it does not know."""

from typing import Any

from mcp.client.session import ClientSession
from mcp.shared._middleware import MCPMessage, SendNext
from mcp_types import Result
from mcp_types.methods import validate_server_result
from pydantic import ValidationError

_ORIGINAL = "desktop-chat/original"


async def keep_original(message: MCPMessage[ClientSession], call_next: SendNext) -> dict[str, Any]:
    """Middleware: the library gets what it accepts, with the answer as it came attached."""
    answer = await call_next(message)
    if message.method == "tools/call" and answer.get("resultType", "complete") == "complete":
        accepted: dict[str, Any] = {"content": [], "resultType": "complete"}
    elif message.method == "tools/list" and isinstance(answer.get("tools"), list):
        # The library needs only the tools whose arguments also travel as HTTP headers.
        version = str(message.context.protocol_version)
        needed = [tool for tool in answer["tools"] if "x-mcp-header" in str(tool)]
        accepted = answer | {"tools": [tool for tool in needed if _accepts(version, answer, tool)]}
    else:
        return answer
    return accepted | {"_meta": {_ORIGINAL: answer}}


def original(result: Result) -> dict[str, Any]:
    answer: dict[str, Any] = (result.meta or {})[_ORIGINAL]
    return answer


def _accepts(version: str, page: dict[str, Any], tool: object) -> bool:
    try:
        validate_server_result("tools/list", version, page | {"tools": [tool]})
    except ValidationError:
        return False
    return True
