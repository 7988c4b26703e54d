"""A plain function as a tool: its definition, and how to call it with JSON."""

import functools
import inspect
from typing import Any, Callable

from .conversion import convert
from .docstrings import parse_docstring
from .hints import Field, resolve, signature_of
from .schemas import Schemas


class Function:
    def __init__(self, function: Callable) -> None:
        self._function = function
        namespace = getattr(inspect.unwrap(function), "__globals__", {})
        self._parameters = list(signature_of(function).parameters.values())
        self._fields = {
            each.name: Field(resolve(each.annotation, namespace), each.default is each.empty, each.default)
            for each in self._parameters
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }

    def definition(self) -> dict:
        description, notes = parse_docstring(inspect.getdoc(self._function) or "")
        schema = Schemas().root(self._fields, notes)
        if not any(each.kind is each.VAR_KEYWORD for each in self._parameters):
            schema["additionalProperties"] = False
        return {"description": description, "input_schema": schema}

    def call(self, arguments: dict) -> object:
        named = {
            name: convert(self._fields[name].hint, value) if name in self._fields else value
            for name, value in arguments.items()
        }
        positional = [
            named.pop(each.name, each.default)
            for each in self._parameters
            if each.kind is each.POSITIONAL_ONLY and (each.name in named or each.default is not each.empty)
        ]
        return finished(self._function(*positional, **named))


def finished(result: Any) -> object:
    """Waits for what an async function or generator returned."""
    if inspect.isasyncgen(result):
        result = _collected(result)
    return _event_loop().run_until_complete(result) if inspect.isawaitable(result) else result


async def _collected(items: Any) -> list:
    return [item async for item in items]


@functools.cache
def _event_loop() -> Any:
    """One for all calls, since a module's clients and locks belong to the loop that first used them."""
    import asyncio  # Slow to import, and most files do without.

    return asyncio.new_event_loop()
