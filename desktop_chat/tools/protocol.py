"""What the loop needs from a tool, and the workspace from a source of tools."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

BUILT_IN = "Built in"


class ToolError(Exception):
    """An expected failure. Its message goes to the model, so it says what to try instead."""


@dataclass(frozen=True)
class Blocks:
    """A result that is already a list of content blocks, such as text beside an image."""

    content: list[dict[str, Any]]
    is_error: bool = False


class Report(Protocol):
    """Hears from a tool while it runs. Call it on the event loop."""

    def log(self, text: str) -> None:
        """Prints and tracebacks. The model does not get them."""

    def progress(self, text: str) -> None: ...


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input_schema: dict[str, Any]
    run: Callable[[dict[str, Any], Report], Awaitable[object]] | None
    """Takes validated arguments. Returns a string, `Blocks`, or any value that JSON can hold.
    None for a tool that is only a definition, whose results the user supplies."""
    source: str = BUILT_IN
    timeout: float = 60.0
    fingerprint: str = ""
    """Set on a tool that asks before it runs. An approval lapses when this changes."""
    starts_enabled: bool = True

    @property
    def definition(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": self.input_schema}


SourceState = Literal["stopped", "starting", "ready", "changed", "failed"]
"""A "changed" source waits for the user to let it load its new code, and serves the old meanwhile."""


class Source(Protocol):
    """A Python file or an MCP server. It calls the `changed` callback that it was made with,
    on the event loop, whenever any of these attributes changes."""

    name: str
    state: SourceState
    problem: str
    """In words for the user. Empty while all is well."""
    log: str
    """The last of what it printed outside any call."""
    tools: list[Tool]
    """With the source's own names and schemas, which the workspace adapts for the API."""

    async def start(self) -> None:
        """Starts or restarts it. Returns once it is ready or has failed; a failure does not raise."""

    async def stop(self) -> None:
        """Returns once none of its processes is left."""
