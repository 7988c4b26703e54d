"""A conversation's HTTP attempts as HAR 1.2, with byte-exact bodies."""

import base64
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from desktop_chat import __version__
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.jsontext import pretty


def export(exchanges: Iterable[tuple[Attempt, bytes, bytes]]) -> str:
    """Each exchange is an attempt, its request body and its response body."""
    creator = {"name": "Desktop Chat", "version": __version__}
    entries = [_entry(*exchange) for exchange in exchanges if exchange[0].url]
    return pretty({"log": {"version": "1.2", "creator": creator, "entries": entries}}) + "\n"


def _entry(attempt: Attempt, request: bytes, response: bytes) -> dict[str, Any]:
    ended = attempt.ended or attempt.first_event or attempt.started
    first = attempt.first_event or ended
    timings = {
        "send": 0,
        "wait": round((first - attempt.started) * 1000, 3),
        "receive": round((ended - first) * 1000, 3),
    }
    common = {"httpVersion": "HTTP/1.1", "cookies": [], "headersSize": -1}
    return {
        "startedDateTime": datetime.fromtimestamp(attempt.started, UTC).isoformat(timespec="milliseconds"),
        "time": sum(timings.values()),
        "request": {
            "method": "POST",
            "url": attempt.url,
            **common,
            "headers": _pairs(attempt.request_headers),
            "queryString": [],
            "postData": {"mimeType": "application/json", "text": request.decode()},
            "bodySize": len(request),
        },
        "response": {
            "status": attempt.status or 0,
            "statusText": "",
            **common,
            "headers": _pairs(attempt.response_headers),
            "content": {"size": len(response), "mimeType": attempt.response_type, **_content(response)},
            "redirectURL": "",
            "bodySize": len(response),
        },
        "cache": {},
        "timings": timings,
        "comment": attempt.failure.text if attempt.failure else "",
    }


def _pairs(headers: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]


def _content(data: bytes) -> dict[str, str]:
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"text": base64.b64encode(data).decode(), "encoding": "base64"}
