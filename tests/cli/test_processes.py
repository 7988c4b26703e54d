"""The command line as a real process: imports, signals, pipes and terminals."""

import os
import signal
import sys

import pytest

from tests.support.commands import MAIN, finished, started
from tests.support.driving import sent_texts
from tests.support.replies import Hold, Reply, call

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX signals and terminals")


def test_text_commands_do_not_load_qt(server):
    server.script(Reply(call("calculate", {"expression": "6 * 7"})), Reply("42 ✓"))
    program = ("-X", "importtime", "-m", "desktop_chat")
    with started(server, "ask", "Go", program=program) as process:
        code, output, asking = finished(process)
    assert (code, output) == (0, "42 ✓\n")
    with started(server, "list", program=program) as process:
        _, output, listing = finished(process)
    with started(server, "export", output.split()[0], program=program) as process:
        code, _, exporting = finished(process)
    assert code == 0
    assert "anthropic._client" in asking
    assert "anthropic._client" not in listing + exporting
    assert "msgspec" in exporting and "msgspec" not in listing
    assert not any(name in asking + listing + exporting for name in ("PySide6", "qasync"))


def test_a_prompt_is_sent_as_typed_on_windows_too(server):
    server.script(Reply("Yes"))
    as_on_windows = (
        "import click.core, os, types; from desktop_chat.__main__ import main;"
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'}); main()"
    )
    with started(server, "ask", "What is $PATH for?", program=("-c", as_on_windows)) as process:
        assert finished(process)[0] == 0
    assert "What is $PATH for?" in str(server.requests[-1].body)


@posix_only
def test_ctrl_c_stops_ask_with_exit_code_1(server):
    hold = Hold(3)
    server.script(Reply("Partial", fault=hold))
    with started(server, "ask", "Go") as process:
        assert hold.reached.wait(60)
        process.send_signal(signal.SIGINT)
        code, _, errors = finished(process)
    assert code == 1
    assert errors.startswith("You stopped this")


@posix_only
def test_on_a_terminal_text_streams_and_ctrl_c_stops_only_the_reply(server):
    server.script(Reply("Partial text", chunk=7, fault=Hold(3)), Reply("Whole."))
    screen, terminal = os.openpty()
    with (
        os.fdopen(screen, "rb") as shown,
        os.fdopen(terminal, "wb"),
        started(server, "chat", stdout=terminal) as process,
    ):
        print("One", file=process.stdin, flush=True)
        assert shown.read(7) == b"Partial"
        process.send_signal(signal.SIGINT)
        code, _, errors = finished(process, "Two\n")
        assert shown.read(10) == b"\r\nWhole.\r\n"
    assert (code, sent_texts(server.requests[1])) == (0, ["One", "Partial", "Two"])
    assert "You stopped this reply." in errors


@posix_only
def test_a_reader_that_leaves_early_causes_no_traceback(server):
    with started(server, "ask", "Go") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display")
def test_the_window_says_when_there_is_no_display(server, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with started(server) as process:
        code, _, errors = finished(process)
    assert code == 2 and "no display" in errors


def test_the_sample_loads_neither_an_sdk_nor_the_price_list(server):
    with started(server, "ask", "--profile", "Sample", "Go", program=("-X", "importtime", *MAIN)) as process:
        code, output, errors = finished(process)
    assert code == 0 and "$4240" in output
    modules = {line.rpartition("|")[2].strip() for line in errors.splitlines()}
    assert "click" in modules and not modules & {"anthropic", "boto3", "genai_prices"}
