import pytest

from tests.support.wiki_server import WikiServer
from tests.tools.calling import tool


@pytest.fixture
def wiki():
    with WikiServer() as server:
        yield server


@pytest.fixture
def get_article(wiki):
    return tool("get_article", wiki.api_url)


@pytest.fixture
def search(wiki):
    return tool("search_wikipedia", wiki.api_url)
