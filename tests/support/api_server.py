"""A strict stand-in for the Anthropic API and for Bedrock Converse, on loopback.

It judges the application, so nothing in it may import from the application.
"""

import errno
import re
import selectors
import socket
import socketserver
import ssl
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from email.message import Message
from functools import partial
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
from tests.support.converse_account import BAD_CREDENTIALS, UNKNOWN_MODEL, AwsAccount, catalogue_page, denied
from tests.support.converse_events import EVENT_STREAM, converse_response, encode_frames, error_code
from tests.support.converse_rules import read_converse
from tests.support.replies import Drop, ErrorEvent, Hold, HttpError, RawResponse, Reply

UNAUTHORIZED = HttpError(401, "authentication_error", "invalid x-api-key")
NOT_FOUND = HttpError(404, "not_found_error", "Not found")
CONVERSE_PATH = re.compile(r"/model/([^/]+)/converse(-stream)?")


@dataclass
class Request:
    raw: bytes
    headers: Message  # Case-insensitive.
    path: str = "/v1/messages"
    body: dict | None = None  # In the Anthropic shape for both providers. None if it cannot be read.
    arrived: float = field(default_factory=time.time)  # When its last byte was read.

    @property
    def provider(self):
        return "bedrock" if CONVERSE_PATH.fullmatch(self.path) else "anthropic"

    @property
    def streams(self):
        return self.path.endswith("/converse-stream") or self.body.get("stream")


class ApiServer:
    """Answers each valid request with the next scripted reply, or else with `respond(body)`.

    A refused request uses up no reply. With `key=None`, any key is accepted.
    Bedrock takes the key too, or the credentials of `aws`. With `tls`, a trustme.CA, it serves https.
    """

    def __init__(self, key="sk-ant-dummy-key-for-tests", tls=None):
        self.key = key
        self.tls = tls
        self.aws = AwsAccount()
        self.listings = []  # The targets of requests for Bedrock's models.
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
        self.url = "{}://{}:{}".format("https" if self.tls else "http", *self._listener.server_address)
        return self

    def __exit__(self, *exception):
        self._listener.stop()
        if self._listener.errors:
            raise ExceptionGroup("The test server failed while answering", self._listener.errors)

    def script(self, *replies):
        self._queue.extend(replies)

    def accepts(self, headers):
        return self.key is None or headers["Authorization"] == f"Bearer {self.key}"

    def accepts_aws(self, method, target, headers, raw=b""):
        return self.accepts(headers) or self.aws.has_signed(method, target, headers, raw)

    def reply_to(self, request):
        try:
            refusal = (
                self._bedrock_refusal(request) if request.provider == "bedrock" else self._refusal(request)
            )
        except InvalidRequest as error:
            self.rejections.append(str(error))
            refusal = HttpError(400, "invalid_request_error", str(error))
        finally:
            self.requests.append(request)
        return refusal or self._next_reply(request.body)

    def _bedrock_refusal(self, request):
        model_id = unquote(CONVERSE_PATH.fullmatch(request.path)[1])
        request.body = read_converse(parse_body(request.raw), model_id)
        if not self.accepts_aws("POST", request.path, request.headers, request.raw):
            return BAD_CREDENTIALS
        if request.streams and not self.aws.may_stream:
            return denied("bedrock:InvokeModelWithResponseStream")
        if request.body["model"] not in self.models:
            return UNKNOWN_MODEL
        check_request(request.body, self.models[request.body["model"]], self.ledger)
        return None

    def _refusal(self, request):
        request.body = parse_body(request.raw)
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
        if api.tls:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            api.tls.issue_cert("127.0.0.1", "localhost").configure_cert(context)
            # The handshake is left to each connection's thread.
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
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
        if not isinstance(error, ConnectionError | ssl.SSLError):  # A client may leave, or distrust us.
            self.errors.append(error)

    def stop(self):
        self.stopping.set()
        with socket.create_connection(self.server_address):  # Wakes the accepting thread.
            self._thread.join()
        self.server_close()
        with self._connections_lock:
            for connection in self._connections:
                try:
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)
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
        if url.path in ("/inference-profiles", "/foundation-models"):
            self._list_bedrock_models()
        elif url.path == "/federation/credentials":
            self._send_json(api.aws.sso_role)
        elif not api.accepts(self.headers):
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

    def _list_bedrock_models(self):
        api = self.server.api
        api.listings.append(self.path)
        if not api.accepts_aws("GET", self.path, self.headers):
            self._send_aws_error(BAD_CREDENTIALS)
        elif api.aws.may_list:
            self._send_json(catalogue_page(self.path, api.models))
        else:
            self._send_aws_error(denied("bedrock:ListInferenceProfiles"))

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionAbortedError("The client left while sending; that is not an invalid request.")
        path = urlsplit(self.path).path
        if path == "/v1/messages" or CONVERSE_PATH.fullmatch(path):
            self._answer(Request(raw, self.headers, path))
        else:
            self._send_error(NOT_FOUND)

    def _answer(self, request):
        api = self.server.api
        is_bedrock = request.provider == "bedrock"
        match reply := api.reply_to(request):
            case HttpError() if is_bedrock:
                self._send_aws_error(reply)
            case HttpError():
                self._send_error(reply)
            case RawResponse():
                api.ledger.note_recording(reply.body)
                self._send(reply)
            case _:
                message = build_message(reply, request, api.ledger)
                events = list(stream_events(reply, message))
                if request.streams and is_bedrock:
                    self._stream(reply, events, EVENT_STREAM, partial(encode_frames, message=message))
                elif request.streams:
                    self._stream(reply, events, "text/event-stream", encode_event)
                else:
                    if isinstance(reply.fault, Hold):
                        self._wait_for(reply.fault)
                    self._send_json(converse_response(message) if is_bedrock else message)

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

    def _send_aws_error(self, error):
        headers = {"x-amzn-ErrorType": error_code(error)} | (error.headers or {})
        self._send_json({"message": error.message}, error.status, headers)

    def _stream(self, reply, events, content_type, encode):
        self._send_head(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked"})
        fault = reply.fault
        self._play(events[: fault.after] if fault else events, reply.delay, encode)
        match fault:
            case Drop():
                self.close_connection = True
                return
            case ErrorEvent():
                self._write_chunk(encode(error_body(fault)))
            case Hold():
                self._wait_for(fault)
                self._play(events[fault.after :], reply.delay, encode)
        self._write_chunk(b"")

    def _play(self, events, delay, encode):
        due = time.monotonic()
        for event in events:
            if delay and event["type"] == "content_block_delta":
                due += delay  # Counted from the start, so a late wake-up does not add up.
                if self.server.stopping.wait(due - time.monotonic()):
                    raise ConnectionAbortedError("The server stopped mid-stream.")
            if data := encode(event):
                self._write_chunk(data)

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
