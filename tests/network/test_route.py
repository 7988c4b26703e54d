"""Which proxy a request takes. Nothing here connects."""

import socket

import httpx2
import pytest

from desktop_chat.network.diagnosis import diagnose
from desktop_chat.network.route import Route, RouteError

PROXY = "http://127.0.0.1:3128"


@pytest.mark.parametrize(
    ("url", "is_direct"),
    [
        ("https://corp.test/x", True),
        ("https://wiki.corp.test", True),
        ("https://notcorp.test", False),
        ("http://10.1.2.3:8080", True),
        ("http://11.1.2.3", False),
        ("http://localhost:1234", True),
        ("http://localhost:99", False),
    ],
)
def test_the_bypass_list(url, is_direct, monkeypatch):
    listing = "*.CORP.test; 10.0.0.0/8, localhost:1234"
    assert Route(PROXY, listing).proxy_for(url) == (None if is_direct else PROXY)
    monkeypatch.setenv("ALL_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", listing.replace(";", ","))
    assert Route().proxy_for(url) == (None if is_direct else PROXY)


def test_settings_win_over_the_system(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:9")
    routes = (Route(), Route(PROXY), Route("none"))
    assert [route.proxy_for("https://api.test") for route in routes] == ["http://127.0.0.1:9", PROXY, None]


def test_a_login_is_quoted_and_kept_out_of_sight():
    route = Route(PROXY, login="me:p@ss:w/rd")
    assert route.proxy_for("https://api.test") == "http://me:p%40ss%3Aw%2Frd@127.0.0.1:3128"
    assert "p@ss" not in repr(route)


def test_a_bad_ca_file_is_named(tmp_path):
    (tmp_path / "notes.pem").write_text("no certificate")
    with pytest.raises(RouteError, match=r"notes\.pem cannot be used: it holds no PEM"):
        Route(ca_file=str(tmp_path / "notes.pem")).ssl_context()
    with pytest.raises(RouteError, match="No such file"):
        Route(ca_file=str(tmp_path / "missing.pem")).ssl_context()


def test_a_failed_name_look_up_names_the_proxy_without_its_login():
    error = httpx2.ConnectError("failed")
    error.__cause__ = socket.gaierror(-2, "Name or service not known")
    text = diagnose(error, "https://api.test", "http://me:secret@proxy.test:3128").text
    assert text.startswith("Name look-up failed for the proxy http://proxy.test:3128.")
