import pytest

from tests.tools.calling import call, failure, tool

CALCULATE = tool("calculate")


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("0.1 + 0.2 - 0.3", "0"),
        ("100.1 - 100", "0.1"),
        ("1 / 3", "0.333333333333333"),
        ("1234567890123456789.5 + 1", "1234567890123456790.5"),
        ("2 * 3^2 + 1", "19"),
        ("-2^2", "-4"),
        ("2**100", "1267650600228229401496703205376"),
        ("2**-2", "0.25"),
        ("0**0.5", "0"),
        ("7 // 2 + 7 % 2 + 7%2", "5"),
        (" 6 × 7 −\n4 ÷ 2 ", "40"),
        ("1_000.5 * 1e3", "1000500"),
        ("math.sqrt(2)**2", "2"),
        ("2 * π", "6.28318530717959"),
        ("sin(pi) + cos(radians(60))", "0.5"),
        ("floor(log(1000, 10))", "3"),
        ("round(2.5) + round(2.675, 2)", "5.68"),
        ("round(-1250, -2)", "-1300"),
        ("factorial(20)", "2432902008176640000"),
        ("comb(52, 5) + gcd(12, 180) + lcm(4, 6) + max(1,2)", "2598986"),
        ("round(1000 * (1 + 0.05/365)**(365*30), 2)", "4481.23"),
        ("round(log10(factorial(1000)))", "2568"),
    ],
)
def test_results(expression, result):
    assert call(CALCULATE, expression=expression) == result


@pytest.mark.parametrize(
    "expression",
    [
        "9**9**9",
        "pow(9, 9**9)",
        "2**(10**400)",
        "factorial(10**9)",
        "factorial(5000)",
        "comb(10**9, 10**8)",
        "perm(10**3000, 1000)",
        "lcm(10**3000, 10**3000 + 1)",
        "round(1, 10**9)",
        "1e999999999",
        "1e-999999999",
        "1e" + "9" * 900,
        "10**3000 * 10**3000",
        "exp(700) * exp(700)",
        "0.5**100000",
    ],
)
def test_numbers_out_of_range_are_refused(expression):
    assert "too large or too small" in failure(CALCULATE, expression=expression)


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("1,000 + 1", "thousands"),
        ("log(1,000)", "thousands"),
        ("max(1,234.5, 7)", "thousands"),
        ("1,5 + 1", "point for decimals"),
        ("200 + 10% - 5", "percentage"),
        ("5!", "factorial"),
        ("1 / 0", "division by zero"),
        ("0**-1", "division by zero"),
        ("tan(pi / 2)", "undefined"),
        ("sin(10**30)", "too large"),
        ("sqrt(-1)", "not a real number"),
        ("(-8)**0.5", "not a real number"),
        ("factorial(2.5)", "whole number"),
        ("sqrt(1, 2)", "Wrong number of arguments"),
        ("2(3)", "multiplication"),
        ("x + 1", "Constants: pi"),
        ("", "Cannot read"),
        ("2 +", "Cannot read"),
        ("2 # 3", "Use only"),
        ("'a' * 10**10", "Use only"),
        ("[1] * 10**10", "Use only"),
        ("1 << 10**10", "Use only"),
        ("\ud800", "Use only"),
        ("print(1)", "Cannot calculate"),
        ("pi.__class__", "Cannot calculate"),
        ("True + 1", "Cannot calculate"),
        ("2j", "Cannot calculate"),
        ("(" * 400 + "1" + ")" * 400, "nested"),
        ("-" * 999 + "1", "nested"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_mistakes_get_advice(expression, advice):
    assert advice in failure(CALCULATE, expression=expression)
