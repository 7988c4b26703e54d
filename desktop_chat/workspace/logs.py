"""The log file. It gets faults and their tracebacks, never requests or keys."""

import logging
import sys
from functools import cache
from logging.handlers import RotatingFileHandler
from pathlib import Path


def log_path(folder: Path) -> Path:
    return folder / "desktop-chat.log"


class _LogFile(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk, pages of logging's own traceback would bury the message that matters."""
        if isinstance(error := sys.exception(), OSError):
            print(f"Warning: could not write to {self.baseFilename}: {error.strerror}.", file=sys.stderr)
        else:
            super().handleError(record)


@cache
def start_logging(folder: Path) -> None:
    handler = _LogFile(log_path(folder), maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True)
    handler.setLevel(logging.WARNING)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
