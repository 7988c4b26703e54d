"""A session bus of the test's own, with a notification server on it."""

import asyncio
import subprocess
import tempfile
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import NamedTuple

from jeepney import DBusAddress, HeaderFields, MessageType, message_bus, new_method_return, new_signal
from jeepney.io.asyncio import open_dbus_connection

NAME = "org.freedesktop.Notifications"
# It names no service folders, so the bus cannot start any of the machine's programs.
CONFIGURATION = """<busconfig>
  <listen>unix:path={folder}/bus</listen>
  <policy context="default">
    <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>"""


@contextmanager
def private_bus():
    """Yields its address."""
    with tempfile.TemporaryDirectory() as folder:
        configuration = Path(folder, "bus.conf")
        configuration.write_text(CONFIGURATION.format(folder=folder))
        command = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={configuration}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
            try:
                yield daemon.stdout.readline().strip()
            finally:
                daemon.kill()


class Shown(NamedTuple):
    title: str
    body: str


class NotificationServer:
    def __init__(self, connection):
        self._connection = connection
        self.abilities = ["actions", "body", "body-markup"]
        self.shown, self.closed = [], []
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def serve(self):
        while True:
            message = await self._connection.receive()
            if message.header.message_type != MessageType.method_call:
                continue
            match message.header.fields[HeaderFields.member]:
                case "GetCapabilities":
                    reply = ("as", (self.abilities,))
                case "Notify":
                    self.shown.append(Shown(*message.body[3:5]))
                    await self.may_answer.wait()
                    reply = ("u", (len(self.shown),))
                case "CloseNotification":
                    self.closed.append(self.shown[message.body[0] - 1])
                    reply = ()
            await self._connection.send(new_method_return(message, *reply))

    async def click(self, shown):
        source = DBusAddress("/org/freedesktop/Notifications", interface=NAME)
        body = (self.shown.index(shown) + 1, "default")
        await self._connection.send(new_signal(source, "ActionInvoked", "us", body))


@asynccontextmanager
async def notification_server(address):
    async with await open_dbus_connection(address) as connection:
        await connection.send(message_bus.RequestName(NAME))
        while (await connection.receive()).header.message_type != MessageType.method_return:
            pass
        server = NotificationServer(connection)
        serving = asyncio.create_task(server.serve())
        try:
            yield server
        finally:
            serving.cancel()
