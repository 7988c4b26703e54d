"""Finds a module's tools, and the definitions written for them."""

import inspect
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any, Callable

from .failures import report
from .functions import Function, finished

_MAX_DEFINITION_DEPTH = 5


def find_tools(module: ModuleType) -> tuple[dict[str, Callable], dict]:
    """What to call for each tool's name, and the listing for the app."""
    variables = {name: value for name, value in vars(module).items() if not name.startswith("__")}
    seen: set[int] = set()
    written = {each["name"]: each for value in variables.values() for each in _definitions(value, seen)}
    runs, entries, left_out = {}, {}, {}
    for variable, value in variables.items():
        try:
            if _is_sdk_tool(value):
                run, definition = partial(_call_sdk_tool, value), _normalised(value.to_dict())
            elif _is_public(variable, value, module) or (variable in written and callable(value)):
                function = Function(value)
                run, definition = function.call, {"name": variable, **function.definition()}
            else:
                continue
        except Exception as error:  # noqa: BLE001 - one odd function must not cost the others
            left_out[variable] = report(error)
            continue
        name = definition["name"]
        runs[name] = run
        entries[name] = {**definition, **written.get(name, {}), "function": variable}
    defined = list(written) if written.keys() & entries.keys() else []
    for name, entry in entries.items():
        entry["starts_enabled"] = not defined or name in defined or _is_sdk_tool(variables[entry["function"]])
    return runs, {"tools": list(entries.values()), "left_out": left_out, "defined": defined}


def _is_sdk_tool(value: object) -> bool:
    return any(base.__name__ == "BaseFunctionTool" for base in type(value).__mro__)


def _is_public(variable: str, value: Any, module: ModuleType) -> bool:
    if variable.startswith("_") or not callable(value) or inspect.isclass(value):
        return False
    function = inspect.unwrap(value) if inspect.getattr_static(value, "__wrapped__", None) else value
    if not inspect.isfunction(function) or function.__module__ != module.__name__:
        return False
    is_alias = function.__name__ != variable and vars(module).get(function.__name__) is value
    return not is_alias


def _call_sdk_tool(tool: Any, arguments: dict) -> object:
    return finished(tool.call(arguments))


def _definitions(value: object, seen: set[int], depth: int = 0) -> Iterator[dict]:
    """Looks inside lists and dicts too, as in `{"tools": [{"toolSpec": ...}]}`."""
    if not isinstance(value, (dict, list, tuple)) or depth > _MAX_DEFINITION_DEPTH or id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, dict) and isinstance(value.get("name"), str) and isinstance(_schema(value), dict):
        yield _normalised(value)
        return
    for inner in value.values() if isinstance(value, dict) else value:
        yield from _definitions(inner, seen, depth + 1)


def _schema(definition: dict) -> object:
    converse = definition.get("inputSchema")
    return converse.get("json") if isinstance(converse, dict) else definition.get("input_schema")


def _normalised(definition: dict) -> dict:
    description = str(definition.get("description") or "")
    return {"name": definition["name"], "description": description, "input_schema": _schema(definition)}
