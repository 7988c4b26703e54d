"""Numbers and functions, each bounded before it computes.

Values stay exact fractions for as long as they can, so 0.1 + 0.2 - 0.3 is 0.
"""

import math
from collections.abc import Callable, Mapping
from decimal import Context, Decimal, Inexact
from fractions import Fraction

from desktop_chat.tools.protocol import ToolError

Number = Fraction | float

MAX_DIGITS = 4000  # Python refuses to print an integer of more than 4,300.
_TOO_LARGE = 10**MAX_DIGITS
_FLOAT_DIGITS = 15
_EXACT_DIGITS = 50
_MAX_PRODUCT_BITS = 100_000  # About a millisecond of work.
_MAX_ANGLE = 10**9


def literal(text: str) -> Fraction:
    value = Decimal(text)
    if abs(value.adjusted()) >= MAX_DIGITS:
        raise OverflowError
    return Fraction(value)


def bounded(value: Number | int) -> Number:
    """Keeps the input of the next step small. A fraction too long to keep exact becomes a float."""
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
        return value
    if max(abs(value.numerator), value.denominator) < _TOO_LARGE:
        return Fraction(value)
    return _nonzero(float(value))


def power(base: Number, exponent: Number) -> Number:
    if base == 0:
        return base**exponent
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        digits = math.log10(max(abs(base.numerator), base.denominator))
        if digits * abs(exponent) <= MAX_DIGITS:
            return base**exponent.numerator
    return _nonzero(math.pow(base, exponent))


def as_text(value: Number) -> str:
    if isinstance(value, float):
        return f"{value or 0:.{_FLOAT_DIGITS}g}"  # `or` turns -0.0 into 0.
    if value.denominator == 1:
        return str(value)
    exact = Context(prec=_EXACT_DIGITS)
    quotient = exact.divide(value.numerator, value.denominator)
    if exact.flags[Inexact]:
        quotient = Context(prec=_FLOAT_DIGITS).plus(quotient)
    return f"{quotient:g}"


def _nonzero(value: float) -> float:
    if value == 0:
        raise OverflowError
    return value


def _exact(value: Number) -> Fraction:
    """Drops a float's noise, without which floor(log(1000, 10)) would be 2."""
    return Fraction(as_text(value)) if isinstance(value, float) else value


def _whole(value: Number) -> int:
    exact = _exact(value)
    if exact.denominator != 1:
        raise ToolError(f"Expected a whole number, but got {as_text(value)}.")
    return exact.numerator


def _round(value: Number, places: Number = 0) -> Fraction:
    """Rounds halves away from zero, as people do."""
    if not -MAX_DIGITS <= places <= MAX_DIGITS:
        raise OverflowError
    scale = Fraction(10) ** _whole(places)
    size = math.floor(abs(_exact(value)) * scale + Fraction(1, 2)) / scale
    return size if value >= 0 else -size


def _comb(total: Number, chosen: Number) -> int:
    n, k = _whole(total), _whole(chosen)
    _check_product(n, min(k, n - k))
    return math.comb(n, k)


def _perm(total: Number, chosen: Number) -> int:
    n, k = _whole(total), _whole(chosen)
    _check_product(n, k if k <= n else 0)
    return math.perm(n, k)


def _check_product(largest: int, factors: int) -> None:
    if factors * largest.bit_length() > _MAX_PRODUCT_BITS:
        raise OverflowError


def _lcm(*values: Number) -> int:
    multiple = 1
    for value in values:
        multiple = math.lcm(multiple, _whole(value))
        if multiple >= _TOO_LARGE:
            raise OverflowError
    return multiple


def _logarithm(function: Callable[..., float]) -> Callable[..., float]:
    """`math` takes the logarithm of an int of any size, but first squeezes a Fraction into a float."""
    return lambda value, *base: function(int(value) if value == int(value) else value, *base)


def _wave(function: Callable[[Number], float], angle: Number) -> float:
    """Sine or cosine. A result within the angle's own rounding error is 0, as in sin(pi)."""
    if math.fabs(angle) > _MAX_ANGLE:
        raise ToolError("The angle is too large for an accurate result.")
    value = function(angle)
    return 0.0 if abs(value) < math.fabs(angle) * 10**-_FLOAT_DIGITS else value


CONSTANTS: Mapping[str, float] = {"pi": math.pi, "e": math.e, "tau": math.tau}

_FROM_MATH = "sqrt cbrt exp hypot degrees radians asin acos atan atan2 sinh cosh tanh asinh acosh atanh"
FUNCTIONS: Mapping[str, Callable[..., Number | int]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "ln": _logarithm(math.log),
    "log": _logarithm(math.log),
    "log2": _logarithm(math.log2),
    "log10": _logarithm(math.log10),
    "pow": power,
    "sin": lambda angle: _wave(math.sin, angle),
    "cos": lambda angle: _wave(math.cos, angle),
    "tan": lambda angle: _wave(math.sin, angle) / _wave(math.cos, angle),
    "abs": abs,
    "min": min,
    "max": max,
    "round": _round,
    "floor": lambda value: math.floor(_exact(value)),
    "ceil": lambda value: math.ceil(_exact(value)),
    "trunc": lambda value: math.trunc(_exact(value)),
    "factorial": lambda value: _perm(value, value),
    "comb": _comb,
    "perm": _perm,
    "gcd": lambda *values: math.gcd(*map(_whole, values)),
    "lcm": _lcm,
}
