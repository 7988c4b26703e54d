"""The entry point. It joins the two front ends, and loads only the one that is used."""

import atexit
import gc
import sys
from pathlib import Path

from desktop_chat.collector import collector_paused
lazy from desktop_chat.cli.commands import cli
lazy from desktop_chat.qt.application import run


def open_window(target: str | Path | bytes | None = None) -> int:
    # Searching the modules for garbage would delay the first paint. The event loop collects by itself.
    with collector_paused():
        return run(target)


def main() -> None:
    if len(sys.argv) == 1:
        sys.exit(open_window())
    # A command is soon over. Searching its modules for garbage, again and again and at the exit, is a waste.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if sys.argv[1] == "check":
        # It is nearly all imports, and uses little of what jsonschema and the rules would load.
        sys.set_lazy_imports("all")
    # On Windows, click would expand wildcards and variables even in a quoted prompt, and send the values.
    cli(prog_name="desktop-chat", obj=open_window, windows_expand_args=False)


if __name__ == "__main__":
    main()
