"""Timestamps in logs."""

from datetime import UTC, datetime


def seconds_of(timestamp: object) -> float | None:
    """None for anything but an ISO time: a conversation is worth reading without its times."""
    if not isinstance(timestamp, str):
        return None
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
