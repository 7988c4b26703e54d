"""Answers the app: first a request to load the file, then calls, one at a time."""

import faulthandler
import json
import os
import sys

from . import leash
from .discovery import find_tools
from .failures import report, report_at_load
from .loading import load
from .results import MAX_RESULT_BYTES, TOO_LARGE, raised_blocks, result_reply


class Channel:
    """Takes the standard streams for itself. The user's code reads nothing and prints to stderr."""

    def __init__(self, mark: str) -> None:
        self._mark = b"\x1e" + mark.encode()
        self.requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        self._prints = os.dup(2)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    def send(self, reply: bytes) -> None:
        os.write(self._prints, self._mark)
        self._replies.write(self._mark + reply + b"\n")
        self._replies.flush()


def serve(leash_name: str, mark: str) -> None:
    leash.attach(leash_name)
    channel = Channel(mark)
    faulthandler.enable()
    request = json.loads(channel.requests.readline())
    tools = {}
    try:
        module, failed_steps = load(request["path"], request["text"], request["steps"])
        tools, listing = find_tools(module)
        reply = _encode({**listing, "failed_steps": failed_steps})
    except BaseException as error:  # noqa: BLE001 - whatever the file does becomes the reply
        reply = _encode({"error": report_at_load(error, request["path"])})
    channel.send(reply)
    for line in channel.requests:
        channel.send(_answer(tools, **json.loads(line)))


def _answer(tools: dict, name: str, arguments: dict) -> bytes:
    if name not in tools:
        return _encode({"error": f"The file no longer has a tool named {name}."})
    try:
        reply = _encode(result_reply(tools[name](arguments)))
    except BaseException as error:  # noqa: BLE001 - whatever the tool does becomes the reply
        message = report(error)
        reply = _encode(raised_blocks(error) or {"error": message})
    return reply if len(reply) <= MAX_RESULT_BYTES else _encode({"error": TOO_LARGE})


def _encode(reply: dict) -> bytes:
    return json.dumps(reply, ensure_ascii=False, allow_nan=False).encode("utf-8", "replace")
