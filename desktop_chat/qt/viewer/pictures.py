"""Images from a result or an attachment."""

import asyncio

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QLabel

from desktop_chat.qt.tasks import Tasks

LARGEST = QSize(420, 320)
# Not SVG, which can refer to other files.
_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")


class Picture(QLabel):
    def __init__(self, encoded: str, tasks: Tasks, largest: QSize = LARGEST) -> None:
        super().__init__("Loading image…")
        self._largest = largest
        self.setAccessibleName("Image")
        loading = tasks.start(self._load(encoded))
        self.destroyed.connect(lambda: loading.cancel())

    async def _load(self, encoded: str) -> None:
        image = await asyncio.to_thread(_decode, encoded, self._largest, self.devicePixelRatio())
        if image.isNull():
            self.setText("This image could not be read.")
        else:
            self.setPixmap(QPixmap.fromImage(image))


def _decode(encoded: str, room: QSize, pixel_ratio: float) -> QImage:
    buffer = QBuffer()
    buffer.setData(QByteArray.fromBase64(encoded.encode(errors="replace")))
    reader = QImageReader(buffer)
    if reader.format().data() not in _FORMATS:
        return QImage()
    reader.setAutoTransform(True)
    size, largest = reader.size(), room * pixel_ratio
    reader.setScaledSize(size.scaled(size.boundedTo(largest), Qt.AspectRatioMode.KeepAspectRatio))
    image = reader.read()
    image.setDevicePixelRatio(pixel_ratio)
    return image
