"""Finding an article, and reading all of it."""

import re

import pytest

from tests.support.wiki_server import heading, old_heading
from tests.tools.calling import call, failure


def test_exact_title_wins_over_a_suggestion(wiki, get_article):
    wiki.suggestions["Ben Stiller"] = "Christopher Nolan"
    assert call(get_article, search_term="Ben Stiller").startswith(
        "Title: Ben Stiller\nURL: http://127.0.0.1:"
    )


def test_search_match_is_named_with_its_runners_up(get_article):
    text = call(get_article, search_term="film director")
    assert text.startswith("Title: Christopher Nolan\n")
    assert 'No article is titled "film director"' in text
    assert 'Other matches: "Ben Stiller"' in text


@pytest.mark.parametrize(("term", "title"), [("chris_Nolan", "Christopher Nolan"), ("Cafe\u0301s", "Café")])
def test_redirects(get_article, term, title):
    assert call(get_article, search_term=term).startswith(f"Title: {title}\n")


def test_redirect_to_a_section_names_it(get_article):
    assert 'in the section "Awards"' in call(get_article, search_term="Nolan's awards")


@pytest.mark.parametrize(
    "term", ["Nope", "a[b", "wikt:cat", "Special:Random", "Café|Mercury", "Café#", "zz\ud800"]
)
def test_no_match(get_article, term):
    assert failure(get_article, search_term=term).startswith("No article matches")


def test_no_match_passes_on_a_suggestion(wiki, get_article):
    wiki.suggestions["Stiler"] = "stiller"
    assert 'Did you mean "stiller"?' in failure(get_article, search_term="Stiler")


def test_blank_term(get_article):
    assert "search_term is empty" in failure(get_article, search_term=" \x1f")


@pytest.mark.parametrize("section", ["", "Orbit"])
def test_disambiguation_gives_real_titles(get_article, section):
    text = call(get_article, search_term="Mercury", section=section)
    assert "disambiguation" in text
    assert text.endswith(
        "- [[Mercury (planet)]], a planet\n- Quicksilver [[Mercury (element)]], a metal\n- Mercury, a boat"
    )


def test_search(search):
    assert call(search, query="mercury is", limit=1.0).splitlines()[1].startswith('- "Mercury')
    assert call(search, query="liquid").endswith('\n- "Mercury (element)": Mercury is a liquid metal.')
    assert len(call(search, query="mercury", limit=2).splitlines()) == 3


def test_nothing_is_cached(wiki, search):
    assert call(search, query="zebra").startswith("No article matches")
    wiki.pages["Zebra"] = "<p>Striped.</p>"
    assert "Striped." in call(search, query="zebra")


@pytest.mark.parametrize("section", ["Career", "1", "1. Career", "## career", "care"])
def test_section_comes_with_its_subsections(get_article, section):
    text = call(get_article, search_term="Christopher Nolan", section=section)
    assert text.endswith(
        "\n\n## Career\nHis first feature was Following.\n\n### Breakthrough\nMemento made his name."
    )


def test_footnotes_come_on_request(get_article):
    assert "1. A newspaper report." in call(get_article, search_term="Christopher Nolan", section="4")


def test_unknown_section_of_a_short_article_gets_all_of_it(get_article):
    text = call(get_article, search_term="Ben Stiller", section="Birth")
    assert 'There is no section "Birth"' in text
    assert "November 30, 1965" in text


def test_unknown_section_of_a_long_article_gets_the_outline(wiki, get_article):
    wiki.pages["Christopher Nolan"] += "<p>More.</p>" * 5000
    message = failure(get_article, search_term="Christopher Nolan", section="Hobbies")
    assert "0. Lead\n1. Career\n  2. Breakthrough\n3. Awards" in message


def test_awkward_headings(wiki, get_article):
    titles = ["Cast", "Cast", "Part 2", "2010"]
    wiki.pages["Show"] = "".join(f"{heading(title)}<p>text {n}</p>" for n, title in enumerate(titles, 1))
    assert "1. Cast\n2. Cast" in failure(get_article, search_term="Show", section="Cast")
    for section, text in {"2": "text 2", "Part 2": "text 3", "2010": "text 4"}.items():
        assert call(get_article, search_term="Show", section=section).endswith(text)
    assert "The last is part 1" in failure(get_article, search_term="Show", section="1 part 2")


def read_on(get_article, section):
    """Follows the instructions in each result, as a model would."""
    parts = [call(get_article, search_term="Long", section=section)]
    while more := re.search(r'again with section="(.*?)"', parts[-1]):
        parts.append(call(get_article, search_term="Long", section=more[1]))
    assert len(parts) > 1
    assert max(map(len, parts)) < 24_500
    return parts


@pytest.mark.parametrize("markup", [heading, old_heading])
@pytest.mark.parametrize("count", [30, 1500])
def test_long_article(wiki, get_article, markup, count):
    filler = "word " * (12_000 // count)
    wiki.pages["Long"] = "<p>The lead.</p>" + "".join(
        f"{markup(f'Topic {n}')}<p>{filler} fact{n}.</p>" for n in range(1, count + 1)
    )
    parts = read_on(get_article, "")
    assert "The lead." in parts[0]
    assert "\n30. Topic 30" in parts[0]
    assert len(parts[0]) > 20_000
    assert re.findall(r"fact(\d+)", "".join(parts)) == [str(n) for n in range(1, count + 1)]


def test_long_table_repeats_its_header(wiki, get_article):
    rows = "".join(f"<tr><td>row{n}</td><td>Won</td></tr>" for n in range(4000))
    wiki.pages["Long"] = f"{heading('Awards')}<table><tr><th>Work</th><th>Result</th></tr>{rows}</table>"
    parts = read_on(get_article, "Awards")
    assert all("| Work | Result |\n| --- | --- |\n| row" in part for part in parts)
    assert re.findall(r"row(\d+)", "".join(parts)) == [str(n) for n in range(4000)]


def test_long_lead_without_spaces(wiki, get_article):
    wiki.pages["Long"] = f"<p>{'字' * 60_000}</p>"
    assert "".join(read_on(get_article, "0")).count("字") == 60_000
