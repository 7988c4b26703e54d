import base64
import io
import random

import pytest
from PIL import ExifTags, Image

from desktop_chat.media import images
from desktop_chat.media.images import fit_image


def encoded(image, kind, **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def block(data, media_type="image/png", encode=base64.b64encode):
    source = {"type": "base64", "media_type": media_type, "data": encode(data).decode()}
    return {"type": "image", "source": source}


def described(fitted):
    image = Image.open(io.BytesIO(base64.b64decode(fitted["source"]["data"], validate=True)))
    assert image.get_format_mimetype() == fitted["source"]["media_type"]
    return image.format, image.size


SMALL = Image.new("RGB", (20, 10))
PNG = encoded(SMALL, "PNG")


@pytest.mark.parametrize("original", [block(PNG), {"type": "image", "source": {"type": "url", "url": "x"}}])
def test_an_acceptable_image_is_untouched(original):
    assert fit_image(original) == original


@pytest.mark.parametrize(
    ("original", "kind"),
    [
        (block(encoded(SMALL, "JPEG"), "image/png"), "JPEG"),
        (block(encoded(SMALL, "BMP"), "image/bmp"), "PNG"),
        (block(PNG, encode=base64.encodebytes), "PNG"),
    ],
)
def test_a_wrong_label_format_or_wrapping_is_mended(original, kind):
    assert described(fit_image(original)) == (kind, (20, 10))


def test_a_large_photo_is_scaled_and_stays_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo = encoded(Image.new("RGB", (4000, 100)), "JPEG", exif=exif)
    assert described(fit_image(block(photo)))[1] == (50, 2000)


def test_an_image_with_too_many_bytes_becomes_a_jpeg(monkeypatch):
    monkeypatch.setattr(images, "MAX_BYTES", 20_000)
    noise = Image.frombytes("RGBA", (100, 100), random.Random(0).randbytes(40_000))
    assert described(fit_image(block(encoded(noise, "PNG")))) == ("JPEG", (100, 100))


@pytest.mark.parametrize("original", [block(b""), block(b"<svg/>"), block(PNG[:45]), {"type": "image"}])
def test_an_unreadable_image_becomes_a_note(original):
    assert "could not be read" in fit_image(original)["text"]


def test_a_png_with_damaged_metadata_is_still_sent():
    output = io.BytesIO()
    Image.new("RGB", (4, 4), "red").save(output, "PNG")
    sound = output.getvalue()
    damaged = sound[:33] + b"\0\0\0\3tEXta\0b" + b"oops" + sound[33:]
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(damaged).decode()}
    assert base64.b64decode(fit_image({"type": "image", "source": source})["source"]["data"]) == sound
