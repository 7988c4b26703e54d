"""Chooses the statements to run when only a script's definitions are wanted."""

import ast
import re
from dataclasses import dataclass

from desktop_chat.tools.python import names
from desktop_chat.tools.python.main_program import is_main_guard

_TOOL_DEFINITION = re.compile(r"input_schema|toolSpec|inputSchema")


@dataclass(frozen=True, eq=False)
class Step:
    index: int
    """Of a statement in the module."""
    alias: int | None
    """Of one name in an import, so that `import missing, json` still gives json."""
    provides: set[str]
    reads: set[str]
    is_optional: bool
    """Runs only if something else reads what it provides."""


def definition_steps(module: ast.Module, main_program: list[ast.stmt]) -> list[Step]:
    steps = [
        step
        for index, statement in enumerate(module.body)
        if statement not in main_program and not is_main_guard(statement)
        for step in _steps(index, statement)
    ]
    required = [step for step in steps if not step.is_optional]
    needed = steps_behind({name for step in required for name in step.reads}, steps)
    return [step for step in steps if not step.is_optional or step in needed]


def steps_behind(wanted: set[str], steps: list[Step]) -> list[Step]:
    """The steps that these names depend on, however indirectly."""
    while True:
        found = [step for step in steps if step.provides & wanted]
        wider = wanted.union(*(step.reads for step in found))
        if wider == wanted:
            return found
        wanted = wider


def _steps(index: int, statement: ast.stmt) -> list[Step]:
    if isinstance(statement, ast.Import):
        return [
            Step(index, position, names.bound(ast.Import([alias])), set(), is_optional=True)
            for position, alias in enumerate(statement.names)
        ]
    bound = names.bound(statement)
    if isinstance(statement, ast.ImportFrom):
        is_optional = bool(bound) and statement.module != "__future__"
    elif isinstance(statement, names.Function | ast.ClassDef):
        is_optional = False
    else:
        defines = any(isinstance(node, names.Function) for node in ast.walk(statement))
        is_optional = bool(bound) and not (
            defines or names.altered(statement) or _TOOL_DEFINITION.search(ast.unparse(statement))
        )
    return [Step(index, None, bound | names.altered(statement), names.read(statement), is_optional)]
