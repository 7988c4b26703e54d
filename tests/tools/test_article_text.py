"""How a page's HTML reads."""

import pytest

from tests.tools.calling import call

NOLAN = """\
Christopher Nolan
Born: 30 July 1970; London
Occupations: Director; Screenwriter
Christopher Nolan is a film director. He has won two Academy Awards.

## Career
His first feature was Following.

### Breakthrough
Memento made his name.

## Awards
| Year | Award | Category | Result |
| --- | --- | --- | --- |
| 2018 | Academy Awards | Best Director | Nominated |
| 2024 | Academy Awards | Best Director | Won |
| 2024 | Academy Awards | Best Picture | Won |

## References
(For the footnotes, use section="4".)"""


def text_of(get_article, title):
    return call(get_article, search_term=title).partition("\n\n")[2]


def test_whole_article(get_article):
    assert text_of(get_article, "Christopher Nolan") == NOLAN


def test_older_markup(get_article):
    assert "one Emmy Award.\n\n## Awards\n| Year |" in text_of(get_article, "Ben Stiller")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<p>a&nbsp;<i> b</i>\nc<!-- note --> &lt;d&gt;</p>", "a b c <d>"),
        ("<p>10<sup>3</sup> m<sup>−1</sup> H<sub>2</sub>O</p>", "10^3 m^(−1) H2O"),
        ('<ol start="3"><li>a<ul><li>b</li></ul></li><li>c</li></ol>', "3. a\n  - b\n4. c"),
        ("<pre>if a:\n    b</pre>", "if a:\n    b"),
        ("<section><h2>A</h2><section><h3>B</h3>c</section></section>", "## A\n\n### B\nc"),
        ('<div class="mw-collapsible-content" style="display: none">kept</div>', "kept"),
        (
            '<span class="mwe-math-element"><span style="display: none"><math alttext="x^{2}"><mi>x</mi>'
            "</math></span></span>",
            "x^{2}",
        ),
        (
            '<table><tr><th colspan="3">Films</th></tr>'
            '<tr><th rowspan="2">Film</th><th colspan="2">Gross</th></tr><tr><th>US</th><th>World</th></tr>'
            '<tr><th colspan="3">1990s</th></tr><tr><th>A</th><td colspan="2">n/a</td></tr></table>',
            "Films\n| Film | Gross / US | Gross / World |\n| --- | --- | --- |\n| 1990s |\n| A | n/a | n/a |",
        ),
        (
            '<table><caption>Cap</caption><tr><td><b>Winner</b><br>a|b</td><td rowspan="x"><img alt="Yes">'
            "</td></tr></table>",
            "Cap\n| **Winner**; a\\|b | Yes |",
        ),
        (
            "<table><tr><td><table><tr><td>a</td></tr></table></td>"
            "<td><table><tr><td>b</td></tr></table></td></tr></table>",
            "| a |\n\n| b |",
        ),
        ('<table><tr><td rowspan="999999" colspan="999999">a</td></tr></table>', "| a |"),
    ],
)
def test_markup(wiki, get_article, html, text):
    wiki.pages["Page"] = html
    assert text_of(get_article, "Page") == text
