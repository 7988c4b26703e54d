"""Redraws the manual's pictures: the real window, with a scripted model and a stand-in wiki."""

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
from tests.support.isolation import isolated_environment
from tests.support.replies import Reply, call, thinking
from tests.support.wiki_server import WikiServer
from tests.support.window import User

IMAGES = CHECKOUT / "docs" / "images"


def paced(*blocks):
    return Reply(*blocks, delay=0.08)


def article(name):
    return call("get_article", {"search_term": name})


async def save(user, name):
    await user.drawn()
    user.window.grab().save(str(IMAGES / f"{name}.png"))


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
        paced("Yes. Nolan has **two Oscars**, and Stiller has **one Emmy**."),
    )
    await user.ask("Does Christopher Nolan have more Oscars than Ben Stiller has Emmys?")
    await user.open_panel(user.cards[0].result)
    await save(user, "chat-light")
    theme.choose("dark")
    await save(user, "chat-dark")
    theme.choose("light")


async def draw(app, home, server):
    workspace, theme = Workspace(home), Theme(app, "light")
    await workspace.accounts.save_profile(Profile("Scripted", address=server.url), key=server.key)
    user = User(workspace, theme)
    user.window.resize(1160, 870)
    await chat(user, server, theme)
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
