"""Rules for tool definitions, the tool choice, and calls in the light of those."""

from dataclasses import dataclass, field
from typing import Any

from desktop_chat.conversation.adapting import adapt, free_name
from desktop_chat.conversation.converse.extras import present
from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.content import Part
from desktop_chat.conversation.rules.report import Report
from desktop_chat.conversation.rules.spelling import Json, Spelling
from desktop_chat.conversation.rules.values import as_text, known_fields
from desktop_chat.conversation.wording import one_line
lazy from desktop_chat.conversation.validation import fault_in, violations

_SHARED_FIELDS: dict[str, type] = {"name": object, "description": str, "strict": bool}
_CONVERSE_FIELDS = _SHARED_FIELDS | {"inputSchema": object}
_ANTHROPIC_FIELDS = (
    _SHARED_FIELDS
    | {"input_schema": object, "type": str, "cache_control": object, "input_examples": list}
    | {"allowed_callers": list, "eager_input_streaming": bool, "defer_loading": bool}
)


@dataclass
class Tools:
    definitions: list[Json] = field(default_factory=list)
    schemas: dict[str, Json | None] = field(default_factory=dict)
    """By name. None where there is nothing to check arguments against."""
    renamed: dict[str, str] = field(default_factory=dict)


def definition(fields: Json, schema: Json, spelling: Spelling) -> Json:
    if spelling.is_converse:
        return {"toolSpec": {**fields, "inputSchema": {"json": schema}}}
    return {**fields, "input_schema": schema}


def read_tools(source: list[Any], path: str, report: Report) -> Tools:
    tools = Tools()
    for index, tool in enumerate(source):
        if not isinstance(tool, dict):
            report.add(f"{path}.{index}", faults.BAD_TOOL)
        elif (name := _built_in_name(tool, report.spelling)) is not None:
            tools.definitions.append(tool)
            tools.schemas |= {name: None} if name else {}
        else:
            _add_tool(tools, *_own_fields(tool, f"{path}.{index}", report), report)
    return tools


def _built_in_name(tool: Json, spelling: Spelling) -> str | None:
    """The API's own tools and marks have shapes of their own. None for a tool of the user's."""
    match tool:
        case {"systemTool": {"name": str(name)}} if spelling.is_converse:
            return name
        case {"cachePoint": dict()} if spelling.is_converse:
            return ""
        case {"type": str(kind)} if kind not in ("custom", "function") and not spelling.is_converse:
            return as_text(tool.get("name", ""))
    return None


def _own_fields(tool: Json, path: str, report: Report) -> tuple[Json, Any, str]:
    """The tool's fields, its schema and their path, whichever API it was written for."""
    spelling = report.spelling
    wrapper = next((name for name in ("toolSpec", "function") if isinstance(tool.get(name), dict)), "")
    fields, inner = (dict(tool[wrapper]), f"{path}.{wrapper}") if wrapper else (dict(tool), path)
    key = next(
        (name for name in (spelling.schema, spelling.other.schema, "parameters") if name in fields), ""
    )
    schema = fields.pop(key, None)
    is_wrapped = isinstance(schema, dict) and schema.keys() == {"json"}
    if wrapper == "function" or key == "parameters" or fields.get("type") == "function":
        report.add(path, faults.OPENAI_SPELLING)
        fields.pop("type", None)
    elif (
        key == spelling.other.schema
        or bool(wrapper) != spelling.is_converse
        or (key and is_wrapped != spelling.is_converse)
    ):
        report.add(path, faults.OTHER_SPELLING, spelling.other.name)
    fields = known_fields(
        fields, _CONVERSE_FIELDS if spelling.is_converse else _ANTHROPIC_FIELDS, inner, report
    )
    if spelling.is_converse and fields.get("description") == "":
        report.add(f"{inner}.description", faults.WRONG_TYPE, "at least one character long")
        del fields["description"]
    return fields, schema["json"] if is_wrapped else schema, inner


def _add_tool(tools: Tools, fields: Json, schema: Any, path: str, report: Report) -> None:
    spelling = report.spelling
    name = as_text(fields.get("name", ""))
    if name in tools.schemas or name in tools.renamed:
        report.add(f"{path}.name", faults.SAME_NAME, name)
        return
    if not spelling.is_legal_name(fields.get("name")):
        report.add(f"{path}.name", faults.BAD_NAME, str(spelling.longest_name))
        tools.renamed[name] = free_name(name, "tool", tools.schemas)
        name = tools.renamed[name]
    if fault := _schema_fault(schema, path, report):
        report.add(f"{path}.{spelling.schema}", faults.BAD_SCHEMA, fault)
        adapted = adapt(schema if isinstance(schema, dict) else {})
        schema = {"type": "object"} if adapted.refusal else adapted.schema
    tools.schemas[name] = schema
    tools.definitions.append(definition({**fields, "name": name}, schema, spelling))


def _schema_fault(schema: Any, path: str, report: Report) -> str | None:
    if not isinstance(schema, dict):
        return "it is missing, or not an object"
    if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf"}:
        return "its root must be a plain object"
    if report.is_ours:
        return None
    try:
        return fault_in(schema)
    except RecursionError:
        report.unchecked.append(f"The schema of {path}: it is nested too deeply.")
        return None


def read_choice(choice: Any, tools: Tools, path: str, report: Report, *, may_force: bool) -> Json | None:
    spelling = report.spelling
    fields: Json
    match choice:
        case {"type": str(kind)}:
            fields, is_foreign = choice, spelling.is_converse
        case dict() if len(choice) == 1 and isinstance(next(iter(choice.values())), dict):
            [(kind, fields)] = choice.items()
            is_foreign = not spelling.is_converse
        case _:
            kind, fields, is_foreign = "", {}, False
    name = as_text(fields.get("name"))
    name = tools.renamed.get(name, name)
    fault = ""
    if kind not in ("auto", "any", "tool") and (kind != "none" or spelling.is_converse):
        fault = f"{one_line(as_text(choice), 80)} is no tool choice of {spelling.name}."
    elif not tools.definitions:
        fault = "A tool choice is set, but no tool is on."
    elif kind == "tool" and name not in tools.schemas:
        fault = f"The forced tool {name} is not among the tools that are on."
    if fault:
        report.add(path, faults.BAD_CHOICE, fault)
        return None
    if is_foreign:
        report.add(path, faults.OTHER_SPELLING, spelling.other.name)
    if kind in ("any", "tool"):
        report.add(path, faults.FORCED_CHOICE if may_force else faults.REFUSED_CHOICE)
        if not may_force:
            return None
    named = {"name": name} if kind == "tool" else {}
    if spelling.is_converse:
        return {kind: named}
    return present(
        {"type": kind, **named, "disable_parallel_tool_use": fields.get("disable_parallel_tool_use")}
    )


def mend_calls(calls: list[Part], tools: Tools, report: Report) -> None:
    for call in calls:
        name = as_text(call.fields.get("name", ""))
        if not report.spelling.is_legal_name(call.fields.get("name")):
            report.add(call.path, faults.BAD_NAME, str(report.spelling.longest_name))
            name = tools.renamed.get(name) or free_name(name, "tool", ())
            call.fields = {**call.fields, "name": name}
        if report.is_ours or not tools.schemas:
            continue
        if name not in tools.schemas:
            report.add(call.path, faults.UNKNOWN_TOOL, name)
        elif schema := tools.schemas[name]:
            _check_arguments(call, schema, tools, report)


def _check_arguments(call: Part, schema: Json, tools: Tools, report: Report) -> None:
    try:
        found = violations(schema, call.fields["input"])
    except Exception as error:  # noqa: BLE001 - a foreign schema can make the validator raise anything
        name = call.fields["name"]
        report.unchecked.append(f"The arguments of {name}: its schema failed ({one_line(str(error), 200)}).")
        # A pattern that ran out of time would do so again on every call.
        tools.schemas[name] = None
        return
    if found:
        report.add(call.path, faults.BAD_ARGUMENTS, "; ".join(found))
