import os
import subprocess
import sys

import pytest

from tests.support.isolation import NetworkGuard, is_loopback, isolated_environment


def test_subprocesses_get_the_scratch_home(home):
    code = "import os, pathlib; print(pathlib.Path.home()); print(os.environ['DESKTOP_CHAT_HOME'])"
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.splitlines() == [str(home), str(home)]
    assert os.environ["QT_QPA_PLATFORM"] == "offscreen"


@pytest.mark.parametrize("name", ["ANTHROPIC_API_KEY", "AWS_PROFILE", "https_proxy", "ALL_PROXY"])
def test_credentials_and_proxies_are_not_inherited(name, home, monkeypatch):
    monkeypatch.setenv(name, "inherited")
    assert "inherited" not in isolated_environment(home).values()


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1", b"localhost", None])
def test_loopback_hosts(host):
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["192.0.2.1", "2001:db8::1", "0.0.0.0", "localhost.invalid", b"a.invalid"])
def test_other_hosts(host):
    assert not is_loopback(host)


def test_guard_reads_the_host_from_audit_events():
    guard = NetworkGuard()  # Called as a plain function: no socket is involved.
    guard("socket.connect", (None, ("127.0.0.1", 80)))
    guard("socket.connect", (None, "a-unix-socket"))
    with pytest.raises(PermissionError):
        guard("socket.connect", (None, ("192.0.2.1", 80)))
    with pytest.raises(PermissionError):
        guard("socket.getaddrinfo", ("a.invalid", 80, 0, 0, 0))
    assert guard.refused == ["socket.connect '192.0.2.1'", "socket.getaddrinfo 'a.invalid'"]
