"""Text that tries to be fetched, run or obeyed, or to take for ever."""


def markup(address):
    return (
        f'<img src="{address}/a.png"><b>bold</b><link rel=stylesheet href="{address}/a.css"> '
        f"![i]({address}/b.png) [f](file:///no/such/file) [j](javascript:alert(1)) "
        "\x1b]52;c;aGk=\x07\x1b[2J\x9b2J\x00\u202e"
    )


SLOW_TO_PARSE = {
    "quotes": ">" * 5000 + " a",
    "lists": "- " * 2000 + "a",
    "brackets": "[" * 5000 + "a" + "](" * 2000,
    "images": "![" * 1400 + "a" + "](x)" * 20,
    "emphasis": "*a **a " * 1000,
    "backticks": "".join("`" * n + "a" for n in range(1, 100)),
    "links": "http://" + "(a" * 1400 + " " + "http://." * 400,
    "columns": "|a" * 700 + "|\n" + "|-" * 700 + "|\n" + "|b\n" * 50,
    "rule": "a|b\n" + "|" + " " * 2900 + "-x",
    "line": "a" * 100_000,
    "marks": "a" + "\u0301" * 3000,
}


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth
