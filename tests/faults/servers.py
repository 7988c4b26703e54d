"""A loopback server that sends exactly the bytes it is given, however wrong or slow."""

import os
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.driving import server_profile


def head(content_type, status=200):
    return f"HTTP/1.1 {status} X\r\nContent-Type: {content_type}\r\nConnection: close\r\n\r\n".encode()


@contextmanager
def dripping(pieces):
    """Yields its address. Each connection gets what `pieces()` yields, a little apart."""
    stopping = threading.Event()

    def answer(connection):
        with connection, connection.makefile("rb") as request:
            lines = list(iter(lambda: request.readline().strip().lower(), b""))
            request.read(sum(int(line[15:]) for line in lines if line.startswith(b"content-length:")))
            for piece in pieces():
                if stopping.wait(0.002):
                    return
                try:
                    connection.sendall(piece)
                except ConnectionError:
                    return  # The client gave up, as it should.

    def accept():
        while not stopping.is_set():
            threading.Thread(target=answer, args=listener.accept()[:1], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        accepting = threading.Thread(target=accept, daemon=True)
        accepting.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            stopping.set()
            with socket.create_connection(listener.getsockname()):  # Wakes the accepting thread.
                accepting.join()


async def chat_at(workspace, address, provider, key):
    """A Bedrock API key goes only to https, so there the key is the session token."""
    os.environ["AWS_SESSION_TOKEN"] = key  # `home` restores the environment.
    profile = server_profile(SimpleNamespace(url=address), "Odd", provider)
    await workspace.accounts.save_profile(profile, key=key if profile.uses_key else None)
    return workspace.new_chat(profile)
