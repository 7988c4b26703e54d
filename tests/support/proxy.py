"""A company proxy on loopback. It ends TLS with its own authority, and passes everything to one server."""

import base64
import selectors
import socket
import socketserver
import ssl
import threading
from urllib.parse import urlsplit

import trustme


class ResigningProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream_url, folder, login=None):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        upstream = urlsplit(upstream_url)
        self.upstream = (upstream.hostname, upstream.port)
        self.url = "http://{}:{}".format(*self.server_address)
        self.login = login
        self.refusal = None
        self.targets = []
        self.authority = trustme.CA()
        self.ca_file = str(folder / "company-ca.pem")
        self.authority.cert_pem.write_to_path(self.ca_file)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        proxy = self.server
        target = self.rfile.readline().split()[1].decode()
        head = b"".join(iter(self.rfile.readline, b"\r\n"))
        proxy.targets.append(target)
        is_known = not proxy.login or base64.b64encode(proxy.login.encode()) in head
        status = proxy.refusal or ("200 OK" if is_known else "407 Proxy Authentication Required")
        self.wfile.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n".encode())
        if not status.startswith("200"):
            return
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        proxy.authority.issue_cert(target.rpartition(":")[0]).configure_cert(context)
        try:
            with (
                context.wrap_socket(self.connection.dup(), server_side=True) as client,
                socket.create_connection(proxy.upstream) as server,
            ):
                _relay(client, server)
        except ssl.SSLError, ConnectionError:
            # A client that does not trust this authority hangs up, which is what some tests expect.
            return


def _relay(client, server):
    with selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ, server)
        selector.register(server, selectors.EVENT_READ, client)
        while True:
            for key, _ in selector.select():
                data = key.fileobj.recv(65536)
                if not data:
                    return
                key.data.sendall(data)
