"""Fits an image to the limits of both APIs."""

import base64
import io
import zlib

from PIL import ExifTags, Image, ImageOps

from desktop_chat.conversation.blocks import Block, text_block

MAX_SIDE = 2000
"""The limit once a request has more than 20 images, which any conversation may come to have."""
MAX_BYTES = 3_750_000
_PNG = b"\x89PNG\r\n\x1a\n"
FORMATS = ("JPEG", "PNG", "GIF", "WEBP")


# Pillow reports some damage as a SyntaxError.
DAMAGE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def fit_image(block: Block) -> Block:
    """The same block if the API accepts it; otherwise a smaller copy, or a note in its place."""
    try:
        if block["source"]["type"] != "base64":
            return block
        media_type, data = fitted(base64.b64decode(block["source"]["data"]))
    except (KeyError, TypeError, *DAMAGE):
        return text_block("(An image that could not be read was left out.)")
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {**block, "source": source}


def fitted(data: bytes) -> tuple[str, bytes]:
    """The media type and the bytes to send. Raises one of DAMAGE."""
    data = _without_damaged_metadata(data)
    with Image.open(io.BytesIO(data), formats=(*FORMATS, "BMP", "TIFF")) as image:
        fits = image.format in FORMATS and max(image.size) <= MAX_SIDE and len(data) <= MAX_BYTES
        # The model is given the pixels as they are stored, which for a photo may be sideways.
        if fits and image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            image.load()
            return str(image.get_format_mimetype()), data
        return _reduce(image)


def _without_damaged_metadata(data: bytes) -> bytes:
    """Viewers skip an optional PNG chunk whose checksum is wrong, and real tools send such files."""
    if not data.startswith(_PNG):
        return data
    kept, start = [_PNG], len(_PNG)
    while start < len(data):
        chunk = data[start : start + 12 + int.from_bytes(data[start : start + 4])]
        if not chunk[4:5].islower() or zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
            kept.append(chunk)
        start += len(chunk)
    return b"".join(kept)


def _reduce(image: Image.Image) -> tuple[str, bytes]:
    is_photo = image.format in ("JPEG", "MPO")
    smaller = ImageOps.exif_transpose(image).convert("RGB" if is_photo else "RGBA")
    smaller.thumbnail((MAX_SIDE, MAX_SIDE))
    if not is_photo:
        output = io.BytesIO()
        smaller.save(output, "PNG")
        if output.tell() <= MAX_BYTES:
            return "image/png", output.getvalue()
    return "image/jpeg", as_jpeg(smaller)


def as_jpeg(image: Image.Image) -> bytes:
    """On white, where it is transparent."""
    output = io.BytesIO()
    white = Image.new("RGBA", image.size, "white")
    Image.alpha_composite(white, image.convert("RGBA")).convert("RGB").save(output, "JPEG", quality=80)
    return output.getvalue()
