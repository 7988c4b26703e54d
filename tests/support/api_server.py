"""A strict stand-in for the Anthropic API on loopback.

It judges the application, so nothing in it may import from the application.
"""

import errno
import selectors
import socket
import socketserver
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.api_events import (
    build_message,
    encode_event,
    encode_json,
    error_body,
    new_id,
    stream_events,
)
from tests.support.api_models import MODELS, model_info, model_page
from tests.support.api_rules import InvalidRequest, check_envelope, check_request, parse_body
from tests.support.api_signatures import Ledger
from tests.support.replies import Drop, ErrorEvent, Hold, HttpError, RawResponse, Reply

UNAUTHORIZED = HttpError(401, "authentication_error", "invalid x-api-key")
NOT_FOUND = HttpError(404, "not_found_error", "Not found")


@dataclass
class Request:
    raw: bytes
    headers: Message  # Case-insensitive.
    body: dict | None = None  # None if it is not valid JSON.


class ApiServer:
    """Answers each valid request with the next scripted reply, or else with `respond(body)`.

    A refused request uses up no reply. With `key=None`, any key is accepted.
    """

    def __init__(self, key="sk-ant-dummy-key-for-tests"):
        self.key = key
        self.respond = lambda body: Reply("Hello from the test server.")
        self.requests = []
        self.rejections = []
        self.models = {model.id: model for model in MODELS}
        self.page_size = 1000  # Lower it to make a client follow pages, whatever limit it asks for.
        self.ledger = Ledger()
        self._queue = deque()
        self._queue_lock = threading.Lock()

    def __enter__(self):
        self._listener = _Listener(self)
        self.url = "http://{}:{}".format(*self._listener.server_address)
        return self

    def __exit__(self, *exception):
        self._listener.stop()
        if self._listener.errors:
            raise ExceptionGroup("The test server failed while answering", self._listener.errors)

    def script(self, *replies):
        self._queue.extend(replies)

    def accepts(self, headers):
        return self.key is None or headers["Authorization"] == f"Bearer {self.key}"

    def reply_to(self, request):
        try:
            request.body = parse_body(request.raw)
            refusal = self._refusal(request)
        except InvalidRequest as error:
            self.rejections.append(str(error))
            refusal = HttpError(400, "invalid_request_error", str(error))
        finally:
            self.requests.append(request)
        return refusal or self._next_reply(request.body)

    def _refusal(self, request):
        if not self.accepts(request.headers):
            return UNAUTHORIZED
        check_envelope(request.body)
        model_id = request.body["model"]
        if model_id not in self.models:
            return _unknown_model(model_id)
        check_request(request.body, self.models[model_id], self.ledger)
        return None

    def _next_reply(self, body):
        with self._queue_lock:
            if self._queue:
                return self._queue.popleft()
        return self.respond(body)


def _unknown_model(model_id):
    return HttpError(404, "not_found_error", f"model: {model_id}")


class _Listener(socketserver.ThreadingTCPServer):
    """Accepts connections in a thread of its own, and stops without waiting for any of them."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, api):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api = api
        self.errors = []
        self.stopping = threading.Event()
        self._connections = set()
        self._connections_lock = threading.Lock()
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self):
        # serve_forever() polls, which would add its interval to every test.
        while not self.stopping.is_set():
            self.handle_request()

    def process_request(self, request, client_address):
        with self._connections_lock:
            self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request):
        with self._connections_lock:
            self._connections.discard(request)
            request.close()

    def handle_error(self, request, client_address):
        error = sys.exception()
        if not isinstance(error, ConnectionError):  # A client may leave at any moment.
            self.errors.append(error)

    def stop(self):
        self.stopping.set()
        with socket.create_connection(self.server_address):  # Wakes the accepting thread.
            self._thread.join()
        self.server_close()
        with self._connections_lock:
            for connection in self._connections:
                try:
                    connection.shutdown(socket.SHUT_RDWR)
                except OSError as error:
                    if error.errno not in (errno.ENOTCONN, errno.ECONNRESET):  # The client was first.
                        raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format, *args):
        """Stay quiet: tests read what the application writes to stderr."""

    def do_GET(self):
        api = self.server.api
        url = urlsplit(self.path)
        model_id = unquote(url.path.removeprefix("/v1/models/"))
        if not api.accepts(self.headers):
            self._send_error(UNAUTHORIZED)
        elif url.path == "/v1/models":
            query = dict(parse_qsl(url.query))
            limit = min(int(query.get("limit", 20)), api.page_size)
            self._send_json(model_page(api.models, limit, query.get("after_id")))
        elif not url.path.startswith("/v1/models/"):
            self._send_error(NOT_FOUND)
        elif model_id in api.models:
            self._send_json(model_info(api.models[model_id]))
        else:
            self._send_error(_unknown_model(model_id))

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionAbortedError("The client left while sending; that is not an invalid request.")
        if urlsplit(self.path).path == "/v1/messages":
            self._answer(Request(raw, self.headers))
        else:
            self._send_error(NOT_FOUND)

    def _answer(self, request):
        api = self.server.api
        match reply := api.reply_to(request):
            case HttpError():
                self._send_error(reply)
            case RawResponse():
                api.ledger.note_recording(reply.body)
                self._send(reply)
            case _:
                message = build_message(reply, request, api.ledger)
                if request.body.get("stream"):
                    self._stream(reply, list(stream_events(reply, message)))
                else:
                    self._send_json(message)

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in ({"request-id": new_id("req")} | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, response):
        headers = {"Content-Type": response.content_type, "Content-Length": len(response.body)}
        self._send_head(response.status, headers | (response.headers or {}))
        self.wfile.write(response.body)

    def _send_json(self, value, status=200, headers=None):
        self._send(RawResponse(encode_json(value), status, "application/json", headers))

    def _send_error(self, error):
        identity = new_id("req")
        headers = {"request-id": identity} | (error.headers or {})
        self._send_json(error_body(error) | {"request_id": identity}, error.status, headers)

    def _stream(self, reply, events):
        self._send_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        fault = reply.fault
        self._play(events[: fault.after] if fault else events, reply.delay)
        match fault:
            case Drop():
                self.close_connection = True
                return
            case ErrorEvent():
                self._write_chunk(encode_event(error_body(fault)))
            case Hold():
                self._wait_for(fault)
                self._play(events[fault.after :], reply.delay)
        self._write_chunk(b"")

    def _play(self, events, delay):
        due = time.monotonic()
        for event in events:
            if delay and event["type"] == "content_block_delta":
                due += delay  # Counted from the start, so a late wake-up does not add up.
                if self.server.stopping.wait(due - time.monotonic()):
                    raise ConnectionAbortedError("The server stopped mid-stream.")
            self._write_chunk(encode_event(event))

    def _write_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _wait_for(self, hold):
        hold.reached.set()
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            while not hold.released.wait(0.005):
                # A waiting client sends nothing, so the socket is readable only once it is closed.
                if selector.select(0):
                    hold.abandoned.set()
                    raise ConnectionAbortedError("The client left a held stream.")
