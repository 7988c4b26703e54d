"""One Converse call, in its thread: boto3 addresses and signs it, and its exact bytes are recorded.

The bodies bypass botocore's serialiser and parser, which are slow and drop what they do not know.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from contextvars import ContextVar
from functools import partial
from typing import Any

import urllib3
from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from botocore.eventstream import EventStreamBuffer
from botocore.exceptions import ClientError

from desktop_chat.conversation.attempts import without_credentials
from desktop_chat.conversation.converse import to_converse
from desktop_chat.conversation.converse.replies import StreamTranslator, message_from_converse
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.stream import StreamEvent
from desktop_chat.providers.bedrock.failures import aws_refusal, stream_failure
from desktop_chat.providers.bedrock.jobs import current_job
from desktop_chat.providers.bedrock.transport import Transport, UnreachableError
from desktop_chat.providers.pacing import FRAME, Pacer
from desktop_chat.providers.protocol import Wire
from desktop_chat.providers.redaction import Redactor, without_secrets
from desktop_chat.providers.unstreamed import events_of

_current: ContextVar[Exchange] = ContextVar("exchange")


def put_body(params: dict[str, Any], **_: object) -> None:
    """A handler for before-call, which comes ahead of signing."""
    params["body"] = _current.get().content
    params["headers"]["Content-Type"] = "application/json"


def send_recorded(request: AWSPreparedRequest, **_: object) -> AWSResponse:
    """A handler for before-send."""
    return _current.get().send(request)


class Exchange:
    def __init__(self, body: dict[str, Any], wire: Wire, transport: Transport, secrets: list[str]) -> None:
        """`secrets` is filled in once the request is signed."""
        request = to_converse(body)
        self._model_id: str = request.pop("modelId")
        self.content = to_wire(request)
        self._wire = wire
        self._transport = transport
        self._job = current_job.get()
        self._secrets = secrets
        self._response: AWSResponse
        self._job.call_on_loop(partial(wire.sent, "", {}, self.content))

    def events(self, client: Any, *, streams: bool) -> Iterator[StreamEvent]:
        _current.set(self)
        region = client.meta.region_name
        try:
            (client.converse_stream if streams else client.converse)(modelId=self._model_id)
            redactor = Redactor(self._record, self._secrets)
            try:
                for event in self._streamed(region, redactor) if streams else self._unstreamed():
                    yield from redactor.events(event)
            finally:
                redactor.flush()
        except ClientError as error:
            if error.operation_name not in ("Converse", "ConverseStream"):
                raise
            response, fault = self._response, error.response["Error"]
            detail = without_secrets(str(fault.get("Message") or response.text), self._secrets)
            headers = self._without_secrets(response.headers)
            raise aws_refusal(
                response.status_code, str(fault.get("Code")), detail, headers, region
            ) from error
        except urllib3.exceptions.HTTPError as error:
            url = client.meta.endpoint_url
            raise UnreachableError(url, self._transport.route.proxy_for(url)) from error

    def send(self, request: AWSPreparedRequest) -> AWSResponse:
        headers = {name: _text(value) for name, value in request.headers.items()}
        # AWS quotes the session token when a signature is wrong, and some gateways quote the key.
        self._secrets[:] = [
            _text(request.headers.get(name, "")).removeprefix("Bearer ")
            for name in ("Authorization", "X-Amz-Security-Token")
        ]
        call = self._job.call_on_loop
        call(partial(self._wire.sent, request.url, without_credentials(headers), self.content))
        # Thinking can be silent for long, and the loop watches for stalls.
        self._response = response = self._transport.send(request, read_seconds=None)
        call(partial(self._wire.answered, response.status_code, self._without_secrets(response.headers)))
        if response.status_code >= 300 or not request.url.endswith("/converse-stream"):
            self._record(response.content)
        return response

    def _unstreamed(self) -> Iterator[StreamEvent]:
        return events_of(message_from_converse(json.loads(self._response.content)))

    def _streamed(self, region: str, redactor: Redactor) -> Iterator[StreamEvent]:
        frames, translator, pacer = EventStreamBuffer(), StreamTranslator(), Pacer()
        unread = 0
        with closing(self._response.raw) as raw:
            while chunk := raw.read1(65_536):
                must_rest = pacer.arrived(len(chunk))
                redactor.received(chunk)
                unread += len(chunk)
                frames.add_data(chunk)
                for frame in frames:
                    unread -= frame.prelude.total_length
                    if frame.headers.get(":message-type") != "event":
                        payload = without_secrets(frame.payload, self._secrets)
                        raise stream_failure(frame.headers, payload, region)
                    yield from translator.translate(frame.headers[":event-type"], json.loads(frame.payload))
                redactor.chunk_done(ends_event=not unread)
                if self._job.stopped.wait(FRAME) if must_rest else self._job.stopped.is_set():
                    return
                pacer.asking(has_rested=must_rest)
        yield from translator.finish()

    def _record(self, data: bytes) -> None:
        self._job.call_on_loop(partial(self._wire.received, without_secrets(data, self._secrets)))

    def _without_secrets(self, headers: Mapping[str, str]) -> dict[str, str]:
        return {name.lower(): without_secrets(value, self._secrets) for name, value in headers.items()}


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value
