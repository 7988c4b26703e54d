"""The manual and the licences, inside the app."""

import pytest
from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QPlainTextEdit

from desktop_chat.config.licences import notices
from desktop_chat.qt.manual import PICTURE_WIDTH
from tests.support.window import until


async def test_the_manual_follows_a_link_to_its_heading(user):
    await user.choose("Manual")
    manual = await user.dialog()
    assert manual.page.toPlainText().startswith("Chatting")
    manual.page.anchorClicked.emit(QUrl("own-tools.md#python-files"))
    assert manual.topics.currentItem().text() == "Your own tools"
    assert manual.page.cursorForPosition(QPoint(30, 5)).block().text() == "Python files"


async def test_the_manuals_picture_fills_the_place_that_was_kept_for_it(user):
    await user.choose("Manual")
    document = (await user.dialog()).page.document()
    height = document.size().height()
    await user.tasks.finish()
    picture = document.resource(QTextDocument.ResourceType.ImageResource, QUrl("images/chat-dark.png"))
    assert picture.pixelColor(picture.width() - 30, picture.height() // 2).alpha() == 255
    document.markContentsDirty(0, document.characterCount())
    assert picture.width() == PICTURE_WIDTH and document.size().height() == height


async def test_about_names_what_the_app_is_built_on(user):
    await user.choose("About")
    shown = (await user.dialog()).findChild(QPlainTextEdit)
    await until(lambda: "\nQt for Python\nPython 3." in shown.toPlainText())


@pytest.mark.parametrize(
    "words", ["GNU LESSER GENERAL PUBLIC LICENSE", "\nbotocore 1.", "\nLexbor\n", "\nICU\n"]
)
def test_the_notices_cover_qt_packages_and_what_is_compiled_in(words):
    assert words in notices()


def test_the_notices_leave_out_development_tools():
    assert "\npytest " not in notices()
