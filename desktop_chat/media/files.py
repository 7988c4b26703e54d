"""Reads a file as an attachment: an image, a PDF or text."""

import base64
import io
import stat
import threading
from pathlib import Path

import charset_normalizer
from PIL import Image, ImageOps, UnidentifiedImageError
lazy import pypdfium2

from desktop_chat.conversation import wording
from desktop_chat.conversation.attachments import MAX_TOTAL_BYTES, Attachment
from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import Label
from desktop_chat.media import images

MAX_FILE_BYTES = 100_000_000
"""An image may be larger than a request, as it is scaled down."""
THUMBNAIL_SIDE = 320
_SUPPORTED = "Attach an image (PNG, JPEG, GIF, WebP, BMP, TIFF), a PDF or a text file."
# PDFium is not thread-safe.
_pdfium = threading.Lock()


class AttachmentError(Exception):
    """Why a file cannot be attached."""


def read_file(path: Path) -> Attachment:
    """Blocks."""
    name = wording.one_line(well_formed(path.name), 200)
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise AttachmentError(f"{name} is not a file. {_SUPPORTED}")
        _require_within(name, facts.st_size, MAX_FILE_BYTES)
        return read_bytes(name, path.read_bytes())
    except OSError as error:
        raise AttachmentError(f"Could not read {name}: {error.strerror}.") from error


def read_bytes(name: str, data: bytes) -> Attachment:
    """Goes by the content, whatever the name says. Blocks."""
    if data.startswith(b"%PDF-"):
        return _pdf(name, data)
    # Text that begins with "BM" is no bitmap.
    if b"\0" not in data:
        return _text(name, data)
    try:
        return _image(name, data)
    except UnidentifiedImageError:
        return _text(name, data)
    except images.DAMAGE as error:
        raise AttachmentError(f"The image {name} cannot be read: {str(error).rstrip('.')}.") from error


def _require_within(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise AttachmentError(f"{name} has {wording.size(size)}. The limit is {wording.size(limit)}.")


def _image(name: str, original: bytes) -> Attachment:
    media_type, data = images.fitted(original)
    with Image.open(io.BytesIO(data)) as image:
        facts = (
            "Scaled to " * (max(image.size) == images.MAX_SIDE and data != original)
            + f"{image.width} × {image.height}"
        )
        label = Label(name, facts, len(data), _thumbnail(image))
    return Attachment(label, {"type": "image", "source": _base64_source(media_type, data)})


def _pdf(name: str, data: bytes) -> Attachment:
    _require_within(name, len(data), MAX_TOTAL_BYTES)
    try:
        with _pdfium, pypdfium2.PdfDocument(data) as document:
            pages, first = len(document), document[0]
            thumbnail = _thumbnail(first.render(THUMBNAIL_SIDE / max(first.get_size())).to_pil())
    except pypdfium2.PdfiumError as error:
        cause = "needs a password" if "password" in str(error) else "is damaged"
        raise AttachmentError(f"The PDF {name} {cause}, so the model could not read it.") from error
    label = Label(name, f"PDF, {wording.counted(pages, 'page')}", len(data), thumbnail, pages)
    return Attachment(
        label, {"type": "document", "source": _base64_source("application/pdf", data), "title": name}
    )


def _text(name: str, data: bytes) -> Attachment:
    _require_within(name, len(data), MAX_TOTAL_BYTES)
    # A guess among all the old code pages would often turn one accent into another.
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"]).best()
    if decoded is None and b"\0" not in data:
        raise AttachmentError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    if decoded is None or "\0" in (text := str(decoded).replace("\r\n", "\n")):
        raise AttachmentError(f"{name} is not a kind of file that the model can read. {_SUPPORTED}")
    if not text.strip():
        raise AttachmentError(f"{name} is empty.")
    label = Label(name, f"Text, {wording.counted(len(text.splitlines()), 'line')}", len(text.encode()))
    source = {"type": "text", "media_type": "text/plain", "data": text}
    return Attachment(label, {"type": "document", "source": source, "title": name})


def _base64_source(media_type: str, data: bytes) -> Block:
    return {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}


def _thumbnail(image: Image.Image) -> str:
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return base64.b64encode(images.as_jpeg(ImageOps.exif_transpose(image))).decode()
