"""A real MCP server: `python tests/support/mcp_server.py stdio|http [--tools N]`.

Over HTTP it prints its URL. `stdio_config` and `http_server` start it for a test.
"""

import argparse
import asyncio
import base64
import io
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from typing import Annotated


def stdio_config(*options, name="test", **fields):
    from desktop_chat.tools.mcp.config import ServerConfig

    return ServerConfig(name, sys.executable, (__file__, "stdio", *options), **fields)


@contextmanager
def http_server(*options):
    """Yields the URL. The port already accepts connections, and answers once the server has loaded."""
    with subprocess.Popen([sys.executable, __file__, "http", *options], stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.kill()


def build(extra_tools):
    from mcp.server.mcpserver import Context, MCPServer
    from mcp_types import CallToolResult, ImageContent, TextContent
    from pydantic import Field

    server = MCPServer("test", log_level="WARNING")
    cancelled = asyncio.Event()

    @server.tool()
    async def echo(text: str) -> str:
        """Returns the text."""
        return text

    @server.tool()
    async def count(ctx: Context, steps: int = 3, seconds: float = 0.0) -> str:
        """Reports progress, with a pause after each step."""
        try:
            for step in range(1, steps + 1):
                await ctx.report_progress(step, steps, "Counting")
                await asyncio.sleep(seconds)
        except asyncio.CancelledError:
            cancelled.set()
            raise
        return f"Counted to {steps}"

    @server.tool()
    async def await_cancellation() -> str:
        """Returns once a count has been cancelled."""
        await cancelled.wait()
        cancelled.clear()
        return "cancelled"

    @server.tool()
    async def picture() -> CallToolResult:
        """Returns a caption and an image."""
        from PIL import Image

        png = io.BytesIO()
        Image.new("RGB", (64, 48), "red").save(png, "PNG")
        image = ImageContent(data=base64.b64encode(png.getvalue()).decode(), mime_type="image/png")
        return CallToolResult(content=[TextContent(text="A red box"), image])

    @server.tool()
    async def weather(
        city: Annotated[str, Field(json_schema_extra={"x-mcp-header": "City"})],
    ) -> dict[str, str | int]:
        """Returns a structured result."""
        return {"city": city, "degrees": 21}

    @server.tool()
    async def fail() -> CallToolResult:
        """Returns an error."""
        return CallToolResult(content=[TextContent(text="It went wrong")], is_error=True)

    @server.tool()
    async def add_tool(ctx: Context, name: str) -> str:
        """Adds a copy of echo to the list."""
        server.add_tool(echo, name)
        await ctx.notify_tools_changed()
        await ctx.session.send_tool_list_changed()
        return "added"

    @server.tool()
    async def header(ctx: Context, name: str) -> str:
        """Returns a header of the HTTP request."""
        return (ctx.headers or {}).get(name, "")

    @server.tool()
    async def crash() -> str:
        """Ends the server at once."""
        os._exit(3)

    for number in range(extra_tools):
        server.add_tool(echo, f"echo_{number}")
    return server


def guarded(app, options):
    from starlette.responses import RedirectResponse, Response

    async def serve(scope, receive, send):
        headers = dict(scope.get("headers", ()))
        answer = app
        if scope["type"] != "http":
            pass
        elif scope["path"] == "/redirect":
            answer = RedirectResponse(scope["query_string"].decode())
        elif options.token and headers.get(b"authorization") != f"Bearer {options.token}".encode():
            answer = Response(status_code=401)
        elif options.legacy and headers.get(b"mcp-method") == b"server/discover":
            answer = Response(status_code=400)
        await answer(scope, receive, send)

    return serve


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("transport", choices=["stdio", "http"])
    parser.add_argument("--tools", type=int, default=0, help="how many more copies of echo to list")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--token", help="the bearer token that HTTP requests need")
    parser.add_argument("--legacy", action="store_true", help="over HTTP, speak only the older protocol")
    options = parser.parse_args()
    if options.transport == "stdio":
        build(options.tools).run()
        return
    listener = socket.create_server(("127.0.0.1", options.port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)

    import uvicorn
    from mcp.server.transport_security import TransportSecuritySettings

    # Behind a test's proxy, it goes by another host name.
    any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = guarded(build(options.tools).streamable_http_app(transport_security=any_host), options)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    main()
