"""Reading files as attachments."""

import base64
import io
import os

import pytest
from PIL import ExifTags, Image

from desktop_chat.media import files
from desktop_chat.media.files import AttachmentError, read_bytes, read_file
from tests.support.files import pdf, picture, saved


def image_in(attachment):
    return Image.open(io.BytesIO(base64.b64decode(attachment.block["source"]["data"])))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    ["name;city\nZoë;Köln\nRenée;São Paulo – 5 €\n", "é\n", "BMW sales rose in the third quarter\n", "GIF\n"],
)
def test_text_reads_the_same_however_it_was_saved(text, encoding):
    assert read_bytes("a.csv", text.replace("\n", "\r\n").encode(encoding)).text == text


def test_utf8_is_never_second_guessed():
    text = "中文 مرحبا ☃☃☃ §§§ ¤¤¤ \x1b[31m ╔══╗ ǅǅǅ"
    assert read_bytes("odd.txt", text.encode()).text == text


def test_a_photo_is_scaled_and_turned_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    large, small = (
        read_bytes("a.png", picture(size, "JPEG", exif=exif)) for size in ((4000, 3000), (40, 30))
    )
    assert (image_in(large).size, image_in(small).size) == ((1500, 2000), (30, 40))
    assert large.block["source"]["media_type"] == "image/jpeg" and "Scaled to 1500" in large.label.facts


def test_a_pdf_has_its_pages_counted_and_a_preview():
    label = read_bytes("a.pdf", pdf(3)).label
    assert label.pages == 3 and Image.open(io.BytesIO(base64.b64decode(label.thumbnail))).size == (240, 320)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04" + bytes(range(256)), "not a kind of file"),
        ("这是一个很长的中文句子，用来测试编码。".encode("gbk") * 3, "Save it as UTF-8"),
        (pdf()[:200], "is damaged"),
        (picture((300, 300))[:150], "cannot be read"),
        (b"x" * 2001, "has 2 KB. The limit is 2 KB"),
    ],
)
def test_a_refusal_names_the_file_and_the_reason(tmp_path, monkeypatch, data, reason):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2000)
    with pytest.raises(AttachmentError, match=f"thing.bin.*{reason}"):
        read_file(saved(tmp_path, "thing.bin", data))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Needs named pipes")
def test_what_is_no_file_is_refused_without_being_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe", tmp_path / "missing"):
        with pytest.raises(AttachmentError, match=path.name):
            read_file(path)
