"""What the loop needs from a tool, wherever the tool comes from."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any


class ToolError(Exception):
    """An expected failure. Its message goes to the model, so it says what to try instead."""


@dataclass(frozen=True)
class Blocks:
    """A result that is already a list of content blocks, such as text beside an image."""

    content: list[dict[str, Any]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input_schema: dict[str, Any]
    run: Callable[[dict[str, Any]], Awaitable[object]]
    """Takes validated arguments. Returns a string, `Blocks`, or any value that JSON can hold."""
    source: str = "Built in"
    timeout: float = 60.0

    @property
    def definition(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "input_schema": self.input_schema}
