"""Attaching files by button, drop and paste."""

import base64

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QImage
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

from desktop_chat.conversation import attachments
from desktop_chat.qt.attachments.cards import Card
from desktop_chat.workspace.archives import import_archive
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.exports import export_text
from tests.support.driving import sent_blocks, stored_bytes
from tests.support.files import pdf, picture, saved
from tests.support.replies import Hold, Reply
from tests.support.window import labels, until


def urls(*paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    return data


async def drop(user, target, *paths):
    """Through the window's handle, so that Qt itself finds who takes it."""
    data, point = urls(*paths), QPointF(target.mapTo(user.window, target.rect().center()))
    target = user.window.windowHandle()
    keys = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(target, QDragEnterEvent(point, *keys))
    assert user.window.drops.isVisible()
    QApplication.sendEvent(target, QDropEvent(point, *keys))
    await read(user)


async def read(user):
    await until(lambda: not user.page.composer.tray.readings)
    await user.drawn()


def names(parent):
    return [card.text() for card in parent.findChildren(Card) if card.isVisible()]


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_button_drop_and_paste_all_reach_the_model(user, server, tmp_path, provider):
    await user.click("Attach")
    dialog = await user.dialog()
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(saved(tmp_path, "report.pdf", pdf(2))))
    dialog.accept()
    await read(user)
    await drop(user, user.window, saved(tmp_path, "large.png", picture((5000, 100))))
    await drop(user, user.editor.viewport(), saved(tmp_path, "data.json", b'{"a": "caf\xc3\xa9"}'))
    QGuiApplication.clipboard().setImage(QImage.fromData(picture()))
    user.editor.paste()
    await read(user)
    attached = ["report.pdf", "large.png", "data.json", "Pasted image.png"]
    assert names(user.page.composer) == attached and user.editor.toPlainText() == ""
    await user.ask("")
    assert user.chat.notice is None and len(server.requests) == 1
    assert (names(user.transcript), names(user.page.composer)) == (attached, [])
    message = user.chat.conversation.message(1)
    assert [block["type"] for block in message.content] == ["document", "image"] * 2
    assert QImage.fromData(base64.b64decode(message.content[1]["source"]["data"])).width() == 2000
    await user.click("data.json", user.transcript)
    assert "café" in (await user.dialog()).findChild(QPlainTextEdit).toPlainText()


async def test_a_refused_file_says_why_and_the_others_stay(user, server, tmp_path, monkeypatch):
    monkeypatch.setattr(attachments, "MAX_TOTAL_BYTES", 3000)
    files = {"a.txt": b"a" * 2000, "b.docx": b"PK\x03\x04\0\0\0\x01", "c.txt": b"c" * 2000}
    await drop(user, user.window, *(saved(tmp_path, *item) for item in files.items()))
    said = labels(user.page.composer)
    assert "b.docx is not a kind of file" in said and "c.txt was not attached" in said and "4 KB" in said
    await user.ask("Read it")
    await drop(user, user.window, tmp_path / "c.txt")
    assert "This conversation's attachments would come to 4 KB" in labels(user.page.composer)
    assert [block["title"] for block in sent_blocks(server.requests[0], "document")] == ["a.txt"]


@pytest.mark.parametrize("provider", ["bedrock"])
async def test_bedrocks_own_limits(user, tmp_path, provider):
    await drop(user, user.window, *(saved(tmp_path, f"{n}.md", b"text") for n in range(6)))
    assert len(names(user.page.composer)) == 5 and "at most 5 documents" in labels(user.page.composer)


async def test_drafts_and_edits_keep_their_attachments_over_a_restart(user, open_window, server, tmp_path):
    first, second = (saved(tmp_path, name, name.encode()) for name in ("first.txt", "second.txt"))
    await drop(user, user.window, first, second)
    await user.click("Remove second.txt")
    user = await open_window.restart(user)
    await user.ask("Read it")
    await drop(user, user.window, second)
    await user.click("Edit on a new branch")
    user.editor.insertPlainText(" again")
    await drop(user, user.window, saved(tmp_path, "third.txt", b"3"))
    await user.click("Remove first.txt")
    user = await open_window.restart(user)
    assert (names(user.page.composer), user.editor.toPlainText()) == (["third.txt"], "Read it again")
    await user.ask("")
    assert [block["title"] for block in sent_blocks(server.requests[1], "document")] == ["third.txt"]
    assert names(user.page.composer) == ["second.txt"] and len(user.chat.conversation.siblings(1)) == 2


async def test_the_limit_counts_queued_files_but_not_those_that_an_edit_replaces(
    user, server, tmp_path, monkeypatch
):
    monkeypatch.setattr(attachments, "MAX_TOTAL_BYTES", 5000)
    file = saved(tmp_path, "a.txt", b"a" * 2000)
    server.script(Reply("Going on and on", fault=(hold := Hold(3))))
    for text in ("One", "Two", "Three"):
        await drop(user, user.window, file)
        user.send(text)
    assert [len(message.attachments) for message in user.chat.queued] == [1, 0]
    hold.release()
    await user.settled()
    user.page.composer.begin_edit(user.chat.conversation.message(1))
    await drop(user, user.window, file)
    assert names(user.page.composer) == ["a.txt"] * 2


async def test_an_archive_has_what_is_unsent_and_never_sends_it(user, launcher, tmp_path):
    await user.ask()
    await drop(user, user.window, saved(tmp_path, "a.txt", b"Draft"))
    user.chat.enqueue("Queued", user.chat.outbox.attached)
    data = (await export_text(user.workspace, user.chat.id, "archive")).encode()
    other = launcher.open(tmp_path)
    chat = other.open(await import_archive(other, data.replace(b'"behind":0', b'"behind":1'), "a.json"))
    chat.outbox.load()
    assert chat.outbox.attached == user.chat.outbox.attached == chat.outbox.waiting[0].attachments
    assert chat.queued == []
    with pytest.raises(ChatError, match="an attachment is damaged"):
        await import_archive(other, data.replace(b'"data":', b'"other":'), "a.json")


async def test_deleting_removes_the_attachments(user, open_window, server, tmp_path):
    server.script(Reply("Read."))
    await drop(user, user.window, saved(tmp_path, "a.txt", b"sent okapi"))
    await user.ask("Read it")
    await drop(user, user.window, saved(tmp_path, "b.txt", b"unsent okapi"))
    await user.choose("Delete")
    await until(lambda: not user.titles)
    user = await open_window.restart(user)
    assert b"okapi" not in stored_bytes(user.workspace.folder)


async def test_copied_text_beside_a_picture_of_it_is_pasted_as_text(user):
    data = QMimeData()
    data.setText("A1\tB1")
    data.setImageData(QImage.fromData(picture()))
    user.editor.insertFromMimeData(data)
    await read(user)
    assert (user.editor.toPlainText(), names(user.page.composer)) == ("A1\tB1", [])
