"""What is shown when the window cannot open."""

import asyncio
import gc

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from desktop_chat.config.paths import home_folder
from desktop_chat.workspace import backups
from desktop_chat.workspace.errors import EXPECTED_ERRORS


async def tell_and_offer_backup(problem: str) -> bool:
    """Returns whether a backup has taken a damaged database's place, so that a new start can succeed."""
    # What the failed start left half built may still have the database open, or a timer running.
    for widget in QApplication.topLevelWidgets():
        widget.deleteLater()
    gc.collect()
    try:
        folder = home_folder()
        if await backups.is_damaged(folder):
            if backup := await backups.newest_sound(folder):
                offer = (
                    f"Restore the backup of {backup.when}? It lacks whatever was saved after that. "
                    "The damaged file will be kept in the same folder, under another name."
                )
                if not await _show(problem, offer, "&Restore the backup"):
                    return False
                await backups.replace_damaged(folder, backup)
                return True
            advice = "There is no sound backup. To start afresh, move the damaged file out of its folder."
        else:
            advice = ""
    except EXPECTED_ERRORS as error:
        advice = "" if str(error) == problem else str(error)
    return await _show(problem, advice)


async def _show(problem: str, advice: str, verb: str = "") -> bool:
    """Returns whether the verb was chosen."""
    box = QMessageBox(QMessageBox.Icon.Critical, "Desktop Chat", f"{problem}\n\n{advice}".strip())
    box.setTextFormat(Qt.TextFormat.PlainText)
    accept = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole) if verb else None
    box.setEscapeButton(box.addButton("&Quit", QMessageBox.ButtonRole.RejectRole))
    closed = asyncio.Event()
    box.finished.connect(lambda: closed.set())
    box.show()
    await closed.wait()
    box.deleteLater()
    return accept is not None and box.clickedButton() is accept
