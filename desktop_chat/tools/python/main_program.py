"""Tells a script's main program from a module's set-up. It judges by names: this is no sandbox."""

import ast
import re

from desktop_chat.tools.python import names

_ACTS = re.compile(
    r"""(.*\.)?(input|getpass|exit|quit|breakpoint|sleep|parse_args|mainloop|urlopen|run_until_complete
              |converse|converse_stream|invoke_model\w*|tool_runner)
      | .*\b(messages|completions|responses|batches)\.(create|stream|parse|count_tokens)
      | (requests|httpx2?)\.(get|post|put|patch|delete|request)
      | asyncio\.run | os\.system | subprocess\.\w+ | sys\.stdin\.\w+""",
    re.VERBOSE,
)
_SETS_UP = re.compile(
    r"""(.*\.)?_*((set|add|load|init|register|configure|setup|initiali[sz]e)([_A-Z]\w*)?
      |append|extend|insert|update|setdefault|sort|seed|use|basicConfig|dictConfig|filterwarnings|simplefilter
      |setlocale|mkdir|makedirs|execute|executemany|executescript|commit|model_rebuild)""",
    re.VERBOSE,
)
_MAIN_TESTS = ("__name__ == '__main__'", "'__main__' == __name__")


def is_main_guard(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.If) and not statement.orelse and ast.unparse(statement.test) in _MAIN_TESTS
    )


def find_main_program(module: ast.Module) -> list[ast.stmt]:
    statements = [each for each in module.body if not is_main_guard(each)]
    functions = {each.name: each for each in statements if isinstance(each, names.Function)}
    found = []
    results: set[str] = set()
    for statement in statements:
        is_definition = isinstance(statement, names.Function | ast.ClassDef)
        uses_result = not is_definition and results and results & names.read(statement)
        if uses_result or _is_action(statement, functions):
            found.append(statement)
            results |= names.bound(statement)
        elif results:
            results -= names.bound(statement)
    return found


def _is_action(statement: ast.stmt, functions: dict[str, names.Function]) -> bool:
    nodes = list(names.run_at_once(statement))
    # A module may well complain and exit when an import fails.
    handlers = [node for node in nodes if isinstance(node, ast.ExceptHandler)]
    on_failure = {node for handler in handlers for node in ast.walk(handler)}
    for node in nodes:
        if node in on_failure:
            continue
        if isinstance(node, ast.While) or _acts(node, functions, set()):
            return True
        match node:
            case ast.Expr(value=ast.Call() as call) if not _SETS_UP.fullmatch(names.dotted(call)):
                return True
    return False


def _acts(node: ast.AST, functions: dict[str, names.Function], followed: set[str]) -> bool:
    """Whether it is a call that reaches the outside, if only through the file's own functions."""
    if not isinstance(node, ast.Call):
        return False
    name = names.dotted(node)
    if name not in functions:
        return bool(_ACTS.fullmatch(name))
    if name in followed:
        return False
    followed.add(name)
    return any(_acts(inner, functions, followed) for inner in ast.walk(functions[name]))
