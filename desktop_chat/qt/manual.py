"""The pages of docs/, for people who have only the installed app."""

import asyncio
import re
from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageReader,
    QTextBlock,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextLength,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from desktop_chat.config.paths import resource
from desktop_chat.qt import controls, theme
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.zoom import scaled

FOLDER = resource("").with_name("docs")
FIRST_PAGE = "chatting.md"
PICTURE_WIDTH = 640


def anchor_of(heading: str) -> str:
    """As GitHub makes them."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class _Page(QTextBrowser):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__(openLinks=False)
        self._tasks = tasks

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """A blank of the picture's size. Reading it takes longer than all the rest of the page."""
        path, ratio = str(FOLDER / QUrl(name).path()), self.devicePixelRatioF()
        size = QImageReader(path).size()
        size *= scaled(PICTURE_WIDTH) * ratio / size.width()
        filling = self._tasks.start(self._fill_in(QUrl(name), path, size))
        self.destroyed.connect(lambda: filling.cancel())
        blank = QImage(size, QImage.Format.Format_Alpha8)
        blank.fill(0)
        blank.setDevicePixelRatio(ratio)
        return blank

    async def _fill_in(self, name: QUrl, path: str, size: QSize) -> None:
        reader = QImageReader(path)
        reader.setScaledSize(size)
        picture = await asyncio.to_thread(reader.read)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        self.document().addResource(QTextDocument.ResourceType.ImageResource, name, picture)
        self.viewport().update()

    def show_text(self, markdown: str) -> None:
        self.setMarkdown(markdown)
        self.document().setDocumentMargin(scaled(16))
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                look = table.format()
                look.setBorderBrush(QColor(theme.colors().edge))
                look.setCellPadding(scaled(5))
                look.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
                look.setBottomMargin(scaled(8))
                table.setFormat(look)
        spacing = QTextBlockFormat()
        spacing.setTopMargin(scaled(18))
        spacing.setBottomMargin(scaled(8))
        for heading in list(self._headings())[1:]:
            QTextCursor(heading).mergeBlockFormat(spacing)

    def go_to(self, anchor: str) -> None:
        heading = next((block for block in self._headings() if anchor_of(block.text()) == anchor), None)
        top = self.document().documentLayout().blockBoundingRect(heading).top() if heading else 0
        self.verticalScrollBar().setValue(round(top))

    def _headings(self) -> Iterator[QTextBlock]:
        blocks = map(self.document().findBlockByNumber, range(self.document().blockCount()))
        return (block for block in blocks if block.blockFormat().headingLevel())


class Manual(QDialog):
    def __init__(self, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self._texts = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.md")}
        self._names = sorted(self._texts, key=self._texts.__getitem__)
        self.topics, self.page = QListWidget(self), _Page(tasks)
        self.topics.setAccessibleName("Topics")
        self.topics.setFixedWidth(scaled(220))
        self.topics.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.topics.ensurePolished()  # Or the rows are measured without their padding.
        self.topics.addItems([self._texts[name].splitlines()[0].lstrip("# ") for name in self._names])
        self.topics.currentRowChanged.connect(lambda row: self.page.show_text(self._texts[self._names[row]]))
        self.page.setProperty("kind", "manual")
        # Tab would stop at every link, though the list reaches the same pages.
        flags = self.page.textInteractionFlags() & ~Qt.TextInteractionFlag.LinksAccessibleByKeyboard
        self.page.setTextInteractionFlags(flags)
        self.page.setAccessibleName("Page")
        self.page.anchorClicked.connect(self.follow)
        self.setLayout(controls.row(self.topics, self.page, margins=(16, 16, 16, 16), spacing=12))
        controls.size_dialog(self, 1020, 720)
        self.follow(QUrl(FIRST_PAGE))

    def follow(self, link: QUrl) -> None:
        if link.scheme():
            controls.open_link(link.toString())
            return
        if link.path():
            self.topics.setCurrentRow(self._names.index(link.path()))
        self.page.go_to(link.fragment())
