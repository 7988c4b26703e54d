"""The least MCP server, as the machine under test may have no other."""

import json
import sys
from typing import Any


def result_of(method: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    match method:
        case "initialize":
            about = {"name": "echo", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            return {"tools": [{"name": "echo", "description": "Repeats.", "inputSchema": {"type": "object"}}]}
        case "tools/call":
            return {"content": [{"type": "text", "text": parameters["arguments"]["text"]}]}
    return None


for request in map(json.loads, sys.stdin.buffer):
    if "id" in request:
        result = result_of(request["method"], request.get("params", {}))
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
