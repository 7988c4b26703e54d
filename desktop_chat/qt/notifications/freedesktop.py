"""Notifications on Linux, through org.freedesktop.Notifications. They need no tray."""

import asyncio
import html
import logging
import os
from collections.abc import Callable
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, HeaderFields, MatchRule, message_bus, new_method_call
from jeepney.io.asyncio import open_dbus_router
from jeepney.io.common import RouterClosed
from jeepney.wrappers import unwrap_msg

from desktop_chat.config.paths import resource
from desktop_chat.qt.tasks import Tasks

log = logging.getLogger(__name__)

NAME = "org.freedesktop.Notifications"
SERVER = DBusAddress("/org/freedesktop/Notifications", NAME, NAME)
SIGNALS = MatchRule(type="signal", interface=NAME, path=SERVER.object_path)
CLICK = "default"
# jeepney raises RuntimeError and ValueError for an address that it cannot use.
UNAVAILABLE = (OSError, EOFError, RuntimeError, ValueError, DBusErrorResponse, RouterClosed)


class Freedesktop:
    def __init__(self, clicked: Callable[[str, str], None], tasks: Tasks) -> None:
        self._clicked, self._tasks = clicked, tasks
        self._shown: dict[str, asyncio.Task[None]] = {}

    def notify(self, conversation_id: str, title: str, line: str) -> None:
        if outdated := self._shown.get(conversation_id):
            outdated.cancel()
        self._shown[conversation_id] = self._tasks.start(self._notify(conversation_id, title, line))

    def close(self) -> None:
        """Takes the notifications down, as nothing would answer a click."""
        for task in self._shown.values():
            task.cancel()

    async def _notify(self, conversation_id: str, title: str, line: str) -> None:
        try:
            # A connection for each, so that a restarted bus or server needs no special care.
            async with open_dbus_router(_bus_address()) as router:
                token = await _show(router, title, line)
        except UNAVAILABLE as error:
            log.warning("Could not show a notification: %r", error)
            return
        if token is not None:
            self._clicked(conversation_id, token)


def _bus_address() -> str:
    runtime_folder = os.environ.get("XDG_RUNTIME_DIR")
    default = f"unix:path={runtime_folder}/bus" if runtime_folder else "disabled:"
    return os.environ.get("DBUS_SESSION_BUS_ADDRESS") or default


async def _show(router: Any, title: str, line: str) -> str | None:
    """Returns the activation token, maybe empty, after a click, and None after a dismissal."""

    async def ask(message: Any) -> Any:
        return unwrap_msg(await router.send_and_get_reply(message))

    with router.filter(SIGNALS, queue=asyncio.Queue()) as signals:
        await ask(message_bus.AddMatch(SIGNALS))
        (abilities,) = await ask(new_method_call(SERVER, "GetCapabilities"))
        body = html.escape(line, quote=False) if "body-markup" in abilities else line
        icon = str(resource("icons/app.svg"))
        arguments: tuple[Any, ...] = ("Desktop Chat", 0, icon, title, body, [CLICK, "Open"], {}, -1)
        numbering = asyncio.create_task(ask(new_method_call(SERVER, "Notify", "susssasa{sv}i", arguments)))
        try:
            (number,) = await asyncio.shield(numbering)
            return await _outcome(signals, number)
        except asyncio.CancelledError:
            # It may be on screen before its number, which takes it down, has come back.
            await router.send(new_method_call(SERVER, "CloseNotification", "u", await numbering))
            raise


async def _outcome(signals: asyncio.Queue[Any], number: int) -> str | None:
    token = ""
    while True:
        signal = await signals.get()
        if signal.body[:1] != (number,):
            continue
        match signal.header.fields[HeaderFields.member]:
            case "ActivationToken":
                token = signal.body[1]
            case "ActionInvoked":
                return token
            case "NotificationClosed":
                return None
