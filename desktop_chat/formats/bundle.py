"""Many conversations in one zip: an archive of each, and Markdown to read. Nothing is ever extracted."""

import re
import stat
import time
import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from desktop_chat.conversation.tree import Summary
from desktop_chat.formats.files import MAX_ARCHIVE_BYTES

ALWAYS_UNPACKED_BYTES = 256 << 20
MAX_GROWTH = 100
"""Beyond that many bytes, a zip may hold this many times its own size. Real ones hold under ten times."""

UNREADABLE = (BadZipFile, EOFError, NotImplementedError, OSError, zlib.error)

# Any folder may come first, as when the zip was unpacked and packed again.
_ARCHIVE = re.compile(r"(?:^|/)archives/[^/.][^/]*\.json$")
_ENCRYPTED = 1


def add(bundle: ZipFile, summary: Summary, archive: str, markdown: str) -> None:
    words = "-".join(re.findall(r"\w+", summary.title))[:50] or "conversation"
    for name, text in (
        (f"archives/{summary.id}.json", archive),
        (f"markdown/{words}-{summary.id}.md", markdown),
    ):
        member = ZipInfo(name, time.localtime()[:6])
        member.external_attr = (stat.S_IFREG | 0o600) << 16
        bundle.writestr(member, text, ZIP_DEFLATED)


def archives(bundle: ZipFile, size: int) -> list[ZipInfo]:
    """`size` is the zip's own. Raises ValueError with the cause."""
    members = [member for member in bundle.infolist() if _ARCHIVE.search(member.filename)]
    if not members:
        raise ValueError("it holds no Desktop Chat archives")
    if sum(member.file_size for member in members) > max(ALWAYS_UNPACKED_BYTES, MAX_GROWTH * size):
        raise ValueError(
            f"it would grow to over {MAX_GROWTH} times its size. "
            "If you trust it, unzip it and open its archives"
        )
    return members


def read(bundle: ZipFile, member: ZipInfo) -> bytes:
    """Raises ValueError with the cause."""
    if member.file_size > MAX_ARCHIVE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_ARCHIVE_BYTES >> 20:,} MB")
    # Python bounds what it unpacks at once only for these two methods.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or member.flag_bits & _ENCRYPTED:
        raise ValueError("it is encrypted, or packed in an unusual way")
    try:
        with bundle.open(member) as file:
            # With a size, so that a member which understates its own cannot fill the memory.
            return file.read(member.file_size)
    except UNREADABLE as error:
        raise ValueError(f"it is damaged ({error})") from error
