"""Which program runs a tool file."""

import sys

import pytest

from desktop_chat.tools.python.interpreter import find_interpreter


@pytest.mark.parametrize(
    ("own", "chosen"),
    [("pythonw.exe", "python.exe"), ("desktop-chat-window.exe", "desktop-chat.exe"), ("python3", "python3")],
)
def test_tools_run_in_a_program_that_has_a_console(monkeypatch, tmp_path, own, chosen):
    monkeypatch.setattr(sys, "executable", str(tmp_path / own))
    assert find_interpreter("") == str(tmp_path / chosen)
