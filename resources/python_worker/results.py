"""From what a tool returned to JSON or content blocks."""

import base64
import collections.abc
import dataclasses
import datetime
import enum
import io
import itertools
import json
import math
import re
from typing import Any, Optional

MAX_RESULT_BYTES = 10_000_000
MAX_ITEMS = 1_000_000
MAX_DEPTH = 90
TOO_LARGE = f"The result is over the limit of {MAX_RESULT_BYTES // 1_000_000} MB. Ask for less at a time."

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_BLOCK_FIELDS = {"text": ("text", str), "image": ("source", dict), "document": ("source", dict)}


def result_reply(value: Any) -> dict:
    if isinstance(value, collections.abc.Iterator):
        value = _listed(value)
    parts = value if isinstance(value, (list, tuple)) else [value]
    images = [_image_block(part) for part in parts]
    if any(images):
        blocks = [image or _text_block(part) for image, part in zip(images, parts)]
        return {"blocks": blocks, "is_error": False}
    if parts is value and parts and all(map(_is_block, parts)):
        return {"blocks": jsonable(parts), "is_error": False}
    return {"value": jsonable(value)}


def raised_blocks(error: BaseException) -> Optional[dict]:
    """The Anthropic SDK's ToolError can carry content blocks."""
    content = getattr(error, "content", None) if type(error).__name__ == "ToolError" else None
    if isinstance(content, list) and content and all(map(_is_block, content)):
        return {"blocks": jsonable(content), "is_error": True}
    return None


def jsonable(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"The result contains itself, or is nested more than {MAX_DEPTH} levels deep.")
    if isinstance(value, enum.Enum):
        return jsonable(value.value, depth + 1)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)  # JSON has no NaN, so it is spelt out.
    if isinstance(value, (bytes, bytearray)):
        return _bytes_as_text(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, collections.abc.Mapping):
        return {_text(key): jsonable(each, depth + 1) for key, each in value.items()}
    if (plain := _unpacked(value)) is not value:
        return jsonable(plain, depth + 1)
    if isinstance(value, collections.abc.Set):
        return sorted(jsonable(list(value), depth), key=_set_order)
    if isinstance(value, (collections.abc.Sequence, collections.abc.Iterator, collections.abc.ValuesView)):
        return [jsonable(each, depth + 1) for each in _listed(value)]
    return str(value)


def _unpacked(value: Any) -> Any:
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # pydantic, named tuples, NumPy and pandas.
    for method in ("model_dump", "_asdict", "to_dict", "tolist"):
        if hasattr(kind, method):
            return getattr(value, method)()
    return value


def _listed(items: Any) -> list:
    listed = list(itertools.islice(items, MAX_ITEMS + 1))
    if len(listed) > MAX_ITEMS:
        raise ValueError(f"The result is over the limit of {MAX_ITEMS:,} items. Ask for less at a time.")
    return listed


def _set_order(item: Any) -> tuple:
    return (0, item) if isinstance(item, (int, float)) else (1, str(item))


def _bytes_as_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return f"({len(data):,} bytes of binary data)"


def _text(value: Any) -> str:
    plain = jsonable(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _text_block(value: Any) -> dict:
    return value if _is_block(value) else {"type": "text", "text": _text(value)}


def _is_block(value: Any) -> bool:
    """Strict, since a tool's own records may have a "type" too."""
    if not isinstance(value, dict) or str(value.get("type")) not in _BLOCK_FIELDS:
        return False
    field, kind = _BLOCK_FIELDS[value["type"]]
    known = {"type", field, "title", "context", "citations", "cache_control"}
    return isinstance(value.get(field), kind) and value.keys() <= known


def _image_block(value: Any) -> Optional[dict]:
    # Pillow's images offer this to notebooks.
    data = value._repr_png_() if hasattr(type(value), "_repr_png_") else value
    if isinstance(data, io.BytesIO):
        data = data.getvalue()
    if isinstance(data, (bytes, bytearray)):
        for media_type, signature in _SIGNATURES.items():
            if re.match(signature, data):
                encoded = base64.b64encode(data).decode()
                return {
                    "type": "image",
                    "source": {"type": "base64", "media_type": media_type, "data": encoded},
                }
    return None
