"""Redraws the manual's pictures: the real window, with a scripted model and a stand-in wiki."""

import asyncio
import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from desktop_chat.config.profiles import Profile
from desktop_chat.qt.event_loop import qt_runner
from desktop_chat.qt.theme import Theme
from desktop_chat.workspace.workspace import Workspace
from tests.support.api_server import ApiServer
from tests.support.commands import CHECKOUT
from tests.support.debugging import paused
from tests.support.isolation import isolated_environment
from tests.support.replies import Reply, call, thinking
from tests.support.wiki_server import WikiServer
from tests.support.window import User

IMAGES = CHECKOUT / "docs" / "images"
QUESTION = "Does Christopher Nolan have more Oscars than Ben Stiller has Emmys?"
ANSWER = "Yes. Nolan has **two Oscars**, and Stiller has **one Emmy**."


def paced(*blocks):
    return Reply(*blocks, delay=0.08)


def article(name):
    return call("get_article", {"search_term": name})


async def save(user, name, dialog=None):
    await asyncio.sleep(0.4)
    (dialog or user.window).grab().save(str(IMAGES / f"{name}.png"))


async def chat(user, server, theme):
    server.script(paced(call("calculate", {"expression": "2500 * 1.045 ** 12"})), paced("About $4,240."))
    await user.ask("What does $2,500 grow to in 12 years at 4.5%?")
    user.window.navigator.new_chat()
    server.script(
        paced(
            thinking("Awards change, so look both up."),
            "I'll look up both of them.",
            article("Christopher Nolan"),
            article("Ben Stiler Emmys"),
        ),
        paced("The second search found nothing, so I'll try the name alone.", article("Ben Stiller")),
        paced(ANSWER),
    )
    await user.ask(QUESTION)
    await user.open_panel(user.cards[1].result)
    theme.choose("dark")
    await save(user, "chat-dark")
    theme.choose("light")


async def debugging(user, server):
    server.script(
        paced("I'll look up both of them.", article("Christopher Nolan"), article("Ben Stiler Emmys")),
        paced("Nolan has two Oscars, but I could not find Stiller's awards."),
        paced(ANSWER),
    )
    user.window.resize(1400, 840)
    await user.ask(QUESTION)
    await user.press("F8")
    await save(user, "failed-call")
    user.page.debug.act("edit-arguments", user.cards[1].row.run)
    (pause,) = await paused(user)
    pause.editor.setPlainText('{\n  "search_term": "Ben Stiller"\n}')
    await save(user, "paused")
    await user.press("F5")
    await user.settled()
    await user.click("Compare")
    dialog = await user.dialog()
    await save(user, "compare", dialog)
    dialog.reject()
    good, bad = (
        Reply(article("Christopher Nolan"), article(name)) for name in ("Ben Stiller", "Ben Stiler Emmys")
    )
    server.script(*[good] * 7, *[bad] * 3, *[good] * 10)
    await user.choose("Sample this turn")
    dialog = await user.dialog()
    dialog.setup.part.setCurrentText("get_article")
    for button in ("Sample", "Sample again"):
        await user.click(button, dialog)
        await user.settled()
        if button == "Sample":
            dialog.setup.text.appendPlainText("Give only the subject's name as search_term.")
    await save(user, "sampling", dialog)
    dialog.reject()


async def draw(app, home, server):
    workspace, theme = Workspace(home), Theme(app, "light")
    await workspace.accounts.save_profile(Profile("Scripted", address=server.url), key=server.key)
    user = User(workspace, theme)
    user.window.resize(1160, 870)
    await chat(user, server, theme)
    user.window.navigator.new_chat()
    await debugging(user, server)
    await user.close()
    await workspace.close()


def main():
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, ApiServer() as server, WikiServer() as wiki:
        environment = isolated_environment(Path(home)) | {"DESKTOP_CHAT_WIKIPEDIA_API": wiki.api_url}
        if os.environ.get("DISPLAY"):
            del environment["QT_QPA_PLATFORM"]
        os.environ.clear()
        os.environ.update(environment)
        app = QApplication([])
        with qt_runner(app) as runner:
            runner.run(draw(app, Path(home), server))


if __name__ == "__main__":
    main()
