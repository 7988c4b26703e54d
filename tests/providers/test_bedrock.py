"""Bedrock's credentials, endpoints and permissions, through real boto3."""

import asyncio
import hashlib
import json
import os
import threading

import pytest
import trustme
from botocore.exceptions import CredentialRetrievalError

from desktop_chat.config.profiles import DEFAULT_BEDROCK_MODEL as MODEL
from desktop_chat.conversation.notices import RequestError
from desktop_chat.network.route import Route
from desktop_chat.providers.bedrock.clients import Clients, new_session
from desktop_chat.providers.bedrock.provider import Access, BedrockProvider
from desktop_chat.providers.bedrock.transport import Transport
from tests.support.api_server import ApiServer
from tests.support.converse_account import REGION
from tests.support.converse_events import EVENT_STREAM, frame
from tests.support.driving import attempts, is_set, stored_bytes, texts
from tests.support.replies import ErrorEvent, Hold, HttpError, RawResponse, Reply


@pytest.fixture
def provider():
    return "bedrock"


@pytest.fixture
def connect(runner, server):
    opened = []

    def open_provider(route=None, **fields):
        access = Access(**{"region": REGION, "endpoint": server.url} | fields)
        opened.append(BedrockProvider(access, route or Route()))
        return opened[-1]

    yield open_provider
    for each in opened:
        runner.run(each.close())


@pytest.fixture
def secure(home):
    """A server with TLS, and the route that trusts it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(home / "ca.pem")
    with ApiServer(tls=authority) as server:
        yield server, Route(ca_file=str(home / "ca.pem"))


def write_aws(home, name, text):
    path = home / ".aws" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_keys(home, server, profile="default"):
    keys = f"aws_access_key_id={server.aws.key_id}\naws_secret_access_key={server.aws.secret}"
    write_aws(home, "credentials", f"[{profile}]\n{keys}")


async def failure_of(provider):
    with pytest.raises(RequestError) as raised:
        await provider.check(MODEL)
    return raised.value.notice.text


async def test_the_aws_variables_alone_are_enough(connect, server):
    os.environ.update(
        server.aws.variables, AWS_REGION="eu-west-1", AWS_ENDPOINT_URL_BEDROCK_RUNTIME=server.url
    )
    models = await connect(region="", endpoint="").check(MODEL)
    assert "/eu-west-1/bedrock/" in server.requests[0].headers["Authorization"]
    assert (models[0].id, models[0].name, len(models)) == (MODEL, "Sonnet 5.6 (global)", len(server.models))


async def test_a_check_passes_without_the_rights_to_stream_or_list(connect, server):
    os.environ.update(server.aws.variables)
    server.aws.may_list = server.aws.may_stream = False
    assert await connect().check(MODEL) == []
    assert [request.path.rpartition("/")[2] for request in server.requests] == ["converse-stream", "converse"]


async def test_a_saved_key_goes_only_to_its_own_endpoint(connect, server, secure):
    own, route = secure
    variables = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_BEDROCK", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME")
    os.environ.update(dict.fromkeys(variables, server.url), AWS_BEARER_TOKEN_BEDROCK="another-key")
    assert await connect(route, endpoint=own.url, credentials="key", key=own.key).check(MODEL)
    assert (own.requests[0].headers["Authorization"], server.requests + server.listings) == (
        f"Bearer {own.key}",
        [],
    )
    public = Clients(Access(region=REGION, credentials="key", key=own.key), Transport(route))
    hosts = [client.meta.endpoint_url for client in (public.runtime(), public.catalogue())]
    assert hosts == [
        f"https://{service}.{REGION}.amazonaws.com" for service in ("bedrock-runtime", "bedrock")
    ]


async def test_a_key_in_the_environment_serves_the_environment_but_overrides_no_choice(connect, secure, home):
    server, route = secure
    write_keys(home, server, "work")
    os.environ.update(AWS_BEARER_TOKEN_BEDROCK=server.key, AWS_ENDPOINT_URL_BEDROCK_RUNTIME=server.url)
    await connect(route, endpoint="").check(MODEL)
    await connect(route, endpoint="", credentials="profile", aws_profile="work").check(MODEL)
    assert [each.headers["Authorization"].split()[0] for each in server.requests] == [
        "Bearer",
        "AWS4-HMAC-SHA256",
    ]
    assert "No AWS credentials" in await failure_of(connect(route, endpoint=server.url))


@pytest.mark.parametrize("credentials", ["chain", "profile", "key", "instance"])
def test_only_the_instance_role_has_the_metadata_service_in_its_chain(server, home, credentials):
    write_keys(home, server)
    session = new_session(Access(credentials=credentials), Transport(Route()))
    methods = [each.METHOD for each in session.get_component("credential_provider").providers]
    assert ("iam-role" in methods) == (credentials == "instance")


def test_a_profile_cannot_reach_the_metadata_service_through_a_role(server, home):
    os.environ["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = server.url
    write_aws(
        home, "config", "[default]\nrole_arn=arn:aws:iam::1:role/r\ncredential_source=Ec2InstanceMetadata"
    )
    with pytest.raises(CredentialRetrievalError, match="only if you choose the instance role"):
        new_session(Access(), Transport(Route())).get_credentials()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"region": ""}, "No AWS region"),
        ({"region": "us east"}, "region is not valid"),
        ({"credentials": "profile", "aws_profile": "gone"}, "“gone” does not exist"),
        ({"credentials": "key", "key": "dummy-key"}, "only to an https address"),
    ],
)
async def test_settings_that_cannot_work_are_named_before_anything_is_sent(connect, server, fields, words):
    assert words in await failure_of(connect(**fields))
    assert server.requests == []


async def test_missing_and_wrong_credentials_can_be_mended_without_a_restart(connect, server, home):
    provider = connect()
    assert "No AWS credentials" in await failure_of(provider)
    write_aws(
        home, "credentials", f"[default]\naws_access_key_id={server.aws.key_id}\naws_secret_access_key=x"
    )
    assert "did not accept the credentials" in await failure_of(provider)
    write_keys(home, server)
    assert await provider.check(MODEL)


async def test_an_expired_sso_login_shows_its_command_and_a_new_one_is_used(
    connect, server, home, monkeypatch
):
    # botocore fixes this folder on import.
    monkeypatch.setattr("botocore.tokens.SSOTokenProvider._SSO_TOKEN_CACHE_DIR", str(home / ".aws/sso/cache"))

    def log_in(until):
        token = json.dumps({"accessToken": "dummy", "expiresAt": f"{until}-01-01T00:00:00Z"})
        write_aws(home, f"sso/cache/{hashlib.sha1(b'firm').hexdigest()}.json", token)

    role = "[profile work]\nsso_session=firm\nsso_account_id=1\nsso_role_name=r"
    write_aws(home, "config", f"{role}\n[sso-session firm]\nsso_region={REGION}\nsso_start_url={server.url}")
    os.environ["AWS_ENDPOINT_URL"] = server.url
    provider = connect(credentials="profile", aws_profile="work")
    log_in(until=2001)
    assert "aws sso login --profile work" in await failure_of(provider)
    log_in(until=2999)
    assert await provider.check(MODEL)


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (HttpError(403, "ExpiredTokenException", "The security token is expired"), "have expired"),
        (HttpError(403, "InvalidSignatureException", "Signature expired: 2027"), "clock"),
        (HttpError(403, "AccessDeniedException", "You don't have access to the model"), "model access"),
        (
            HttpError(400, "ValidationException", "with on-demand throughput isn’t supported"),
            "inference profile",
        ),
        (HttpError(307, "MovedException", "", {"location": "/elsewhere"}), "redirects"),
        (Reply("Hi", fault=ErrorEvent(3, "throttlingException", "Slow")), "throttling"),
        (Reply("Hi", fault=ErrorEvent(3, "modelStreamErrorException", "Oops")), "middle of the reply"),
        (RawResponse(frame("messageStart", {})[:-3], content_type=EVENT_STREAM), "held no reply"),
        (RawResponse(frame("messageStart", {})[:-1] + b"?", content_type=EVENT_STREAM), "Bedrock's format"),
        (RawResponse(b"<html>Please log in to the network</html>", 200, "text/html"), "Bedrock's format"),
    ],
)
async def test_a_failure_names_its_cause(chat, server, failure, words):
    server.script(failure)
    await chat.send("Go")
    assert words in attempts(chat)[0].failure.text


async def test_refused_streaming_is_said_once_and_both_attempts_are_recorded(chat, server):
    server.aws.may_stream = False
    await chat.send("One")
    await chat.send("Two")
    assert [(each.status, each.url.rpartition("/")[2]) for each in attempts(chat)] == [
        (403, "converse-stream"),
        (200, "converse"),
        (200, "converse"),
    ]
    assert "Streaming is not permitted" in attempts(chat)[0].failure.text
    assert (len(texts(chat)), chat.notice) == (4, None)


async def test_stop_closes_a_request_that_has_no_answer_yet(chat, server):
    server.aws.may_stream = False
    hold = Hold(0)
    server.script(Reply("Never seen", fault=hold))
    turn = chat.send("Go")
    await is_set(hold.reached)
    chat.stop()
    await turn
    assert await is_set(hold.abandoned)


async def test_stop_does_not_wait_for_credentials_and_nothing_is_sent_later(chat, server, monkeypatch):
    entered, released, threads, runtime = threading.Event(), threading.Event(), [], Clients.runtime

    def slow(clients):
        threads.append(threading.current_thread())
        entered.set()
        released.wait(30)
        return runtime(clients)

    monkeypatch.setattr(Clients, "runtime", slow)
    turn = chat.send("Go")
    await is_set(entered)
    chat.stop()
    await turn
    assert threads[0].is_alive()
    released.set()
    await asyncio.to_thread(threads[0].join)
    assert (server.requests, chat.notice.text) == ([], "You stopped this request.")


async def test_the_exact_bytes_are_stored_and_no_credential(launcher, workspace, chat, server):
    token = os.environ["AWS_SESSION_TOKEN"] = "dummy-session-token"
    stream = frame("messageStart", {}) + frame("messageStop", {"stopReason": "end_turn"})
    server.script(HttpError(500, "QuotingException", token, {"x-echo": token}), RawResponse(stream))
    await chat.send("Go")
    await launcher.close(workspace)
    stored = stored_bytes(workspace.folder)
    assert (stream in stored, server.requests[0].raw[-40:] in stored) == (True, True)
    assert [secret for secret in (token, *server.aws.variables.values()) if secret.encode() in stored] == []
