"""The log file. It gets faults and their tracebacks, never requests or keys."""

import logging
from functools import cache
from logging.handlers import RotatingFileHandler
from pathlib import Path


def log_path(folder: Path) -> Path:
    return folder / "desktop-chat.log"


@cache
def start_logging(folder: Path) -> None:
    handler = RotatingFileHandler(
        log_path(folder), maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setLevel(logging.WARNING)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
