"""A stdio server of the older protocol, written without the library so that it can misbehave.

Its argument is a JSON object of settings.
"""

import json
import os
import signal
import subprocess
import sys
import time

settings = json.loads(sys.argv[1])
NAMES = ("reply", "say", "getenv", "spawn", "exit", "relist")
pages = settings.get("pages") or [[{"name": name, "inputSchema": {"type": "object"}} for name in NAMES]]
STUBBORN = (
    "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(60)"
)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    value = ""
    if name == "reply":
        return arguments
    if name == "say":
        print(arguments["text"] * arguments.get("times", 1), end="", file=getattr(sys, arguments["to"]))
        sys.stderr.flush()
    elif name == "getenv":
        value = os.environ.get(arguments["name"], "unset")
    elif name == "spawn":
        # It inherits stderr, and so keeps that pipe open after the server exits.
        child = subprocess.Popen(
            [sys.executable, "-c", STUBBORN], stdout=subprocess.PIPE, start_new_session=bool(arguments)
        )
        child.stdout.readline()
        value = f"{os.getpid()} {child.pid}"
    elif name == "exit":
        print("Last words", file=sys.stderr, flush=True)
        os._exit(3)
    elif name == "relist":
        pages[:] = [arguments["tools"]]
        send(method="notifications/tools/list_changed")
    return {"content": [{"type": "text", "text": value}]}


def answer(method, params):
    if method == "initialize":
        tools = {} if settings.get("toolless") else {"tools": {"listChanged": True}}
        info = {"name": "scripted", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": tools, "serverInfo": info}
    if method == "tools/list" and not settings.get("toolless"):
        number = int(params.get("cursor", 0))
        has_more = settings.get("endless") or number + 1 < len(pages)
        return {"tools": pages[number % len(pages)], **({"nextCursor": str(number + 1)} if has_more else {})}
    if method == "tools/call":
        return call(params["name"], params.get("arguments", {}))
    if settings.get("exits_on_probe"):
        sys.exit(1)
    return None


print(f"pid {os.getpid()}", file=sys.stderr, flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request and not settings.get("silent"):
        if (result := answer(request["method"], request.get("params", {}))) is None:
            send(id=request["id"], error={"code": -32601, "message": "No such method"})
        else:
            send(id=request["id"], result=result)
if settings.get("stubborn"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(60)
