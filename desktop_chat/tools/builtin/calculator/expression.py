"""Reads an expression and walks its syntax tree. Nothing is compiled or executed."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from decimal import InvalidOperation

from desktop_chat.tools.builtin.calculator import arithmetic
from desktop_chat.tools.builtin.calculator.arithmetic import CONSTANTS, FUNCTIONS, Number
from desktop_chat.tools.protocol import ToolError

_OPERATORS: Mapping[type[ast.operator], Callable[[Number, Number], Number]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: arithmetic.power,
}
# Replaced before parsing, so that ^ also gets the precedence of a power.
_SPELLINGS = (("^", "**"), ("×", "*"), ("÷", "/"), ("−", "-"), ("π", "pi"), ("math.", ""))
# Python would read most of these without complaint, as something other than what was meant.
_MISTAKES = (
    (
        r"(?<![\w.])\d{1,3},\d{3}(?!\d)",
        "Write numbers without thousands separators (1000, not 1,000), and put a space after a comma "
        "that separates arguments.",
    ),
    (r"\d%(?![\d(])|% ?[-+]", "% is the remainder, as in 7 % 2. Write a percentage as a division: 15 / 100."),
    (r"!(?!=)", "Write factorial(5), not 5!."),
    (r"[^\w .,+\-*/%()]", "Use only numbers, + - * / // % ** ^, parentheses and functions such as sqrt(2)."),
)


def calculate(expression: str) -> str:
    source = _standardised(expression)
    try:
        return arithmetic.as_text(_value(ast.parse(source, mode="eval").body, source.encode()))
    except SyntaxError as error:
        raise ToolError(f"Cannot read the expression: {error.msg}. Write it like 2 * (3 + 4.5).") from error
    except (RecursionError, MemoryError) as error:  # MemoryError is the parser's stack overflow.
        raise ToolError("The expression is nested too deeply. Calculate it in steps.") from error
    except ZeroDivisionError as error:
        raise ToolError("The result is undefined: division by zero.") from error
    except (OverflowError, InvalidOperation) as error:
        raise ToolError(
            f"A number is too large or too small: the limit is {arithmetic.MAX_DIGITS} digits for exact "
            "values and about 1e308 for others. Try working with logarithms."
        ) from error
    except ValueError as error:
        raise ToolError(f"The result is not a real number ({error}).") from error


def _standardised(expression: str) -> str:
    source = " ".join(expression.split())
    for written, meant in _SPELLINGS:
        source = source.replace(written, meant)
    for pattern, advice in _MISTAKES:
        if re.search(pattern, source):
            raise ToolError(advice)
    return source


def _value(node: ast.expr, source: bytes) -> Number:
    match node:
        case ast.Constant(value=float()):
            # From the text, because the parser has already rounded it to binary.
            return arithmetic.literal(source[node.col_offset : node.end_col_offset].decode())
        case ast.Constant(value=int(whole)) if not isinstance(whole, bool):
            return arithmetic.bounded(whole)
        case ast.Name(id=name) if name in CONSTANTS:
            return CONSTANTS[name]
        case ast.UnaryOp(op=ast.UAdd()):
            return _value(node.operand, source)
        case ast.UnaryOp(op=ast.USub()):
            return -_value(node.operand, source)
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            left, right = _value(node.left, source), _value(node.right, source)
            return arithmetic.bounded(_OPERATORS[type(op)](left, right))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in FUNCTIONS:
            return _call(name, [_value(argument, source) for argument in node.args])
        case ast.Tuple():
            raise ToolError("Give one expression. Use a point for decimals, and commas only in functions.")
    raise ToolError(
        f'Cannot calculate "{ast.unparse(node)}". Write multiplication with *. '
        f"Constants: {', '.join(CONSTANTS)}. Functions: {', '.join(sorted(FUNCTIONS))}."
    )


def _call(name: str, arguments: list[Number]) -> Number:
    try:
        return arithmetic.bounded(FUNCTIONS[name](*arguments))
    except TypeError as error:
        raise ToolError(f"Wrong number of arguments for {name}(): got {len(arguments)}.") from error
