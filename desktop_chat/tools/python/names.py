"""Which of a module's names a top-level statement sets and reads."""

import ast
import re
import symtable
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef


def run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all within it, less the bodies of functions."""
    yield node
    for child in ast.iter_child_nodes(node):
        is_deferred = isinstance(node, Function) and isinstance(child, ast.stmt)
        if not is_deferred and not isinstance(node, ast.Lambda):
            yield from run_at_once(child)


def dotted(node: ast.AST) -> str:
    """The names along an expression: "a.b.c" for `a.b[0].c()`."""
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=owner, attr=name):
            return f"{dotted(owner)}.{name}"
        case ast.Subscript(value=inner) | ast.Call(func=inner):
            return dotted(inner)
    return ""


def bound(statement: ast.stmt) -> set[str]:
    symbols = _table(statement).get_symbols()
    return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}


def altered(statement: ast.stmt) -> set[str]:
    """Names whose values it changes in place, as `table[key] = 1` and `rows.append(1)` do."""
    return {
        dotted(node.value).partition(".")[0]
        for node in run_at_once(statement)
        if isinstance(node, ast.Expr)
        or (isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store))
    }


def read(statement: ast.stmt) -> set[str]:
    """Includes what its functions read once they are called, and names in quoted hints."""
    names = set()
    tables = [_table(statement)]
    for table in tables:
        tables += table.get_children()
        names |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    for node in ast.walk(statement):
        if isinstance(node, ast.arg | ast.AnnAssign) and node.annotation:
            names.update(re.findall(r"\w+", ast.unparse(node.annotation)))
    return names


def _table(statement: ast.stmt) -> symtable.SymbolTable:
    return symtable.symtable(ast.unparse(statement), "<statement>", "exec")
