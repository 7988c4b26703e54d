"""boto3 clients that use the chosen credentials and endpoint, and no others."""

import os
import re
import threading
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NoReturn

import boto3
import botocore.session
from botocore.config import Config
from botocore.credentials import CredentialResolver
from botocore.exceptions import CredentialRetrievalError
from botocore.loaders import create_loader
from botocore.tokens import ScopedEnvTokenProvider

from desktop_chat.providers.bedrock.exchange import put_body, send_recorded
from desktop_chat.providers.bedrock.failures import setup_failure
from desktop_chat.providers.bedrock.transport import Transport

_PUBLIC_ENDPOINT = re.compile(r"https://bedrock-runtime(-fips)?\.[a-z0-9-]+\.(amazonaws\.com|api\.aws)/?")


@dataclass(frozen=True, kw_only=True)
class Access:
    """An empty region or endpoint is read from the AWS variables and files."""

    region: str = ""
    endpoint: str = ""
    credentials: Literal["chain", "profile", "key", "instance"] = "chain"
    aws_profile: str = ""
    key: str = field(default="", repr=False)

    @property
    def profile_name(self) -> str:
        """The AWS profile in use."""
        if self.credentials == "profile":
            return self.aws_profile or "default"
        return os.environ.get("AWS_DEFAULT_PROFILE") or os.environ.get("AWS_PROFILE") or "default"


class Clients:
    """Each is made when first used, which reads files and may run the user's credential command."""

    def __init__(self, access: Access, transport: Transport) -> None:
        self._access = access
        self._transport = transport
        self._lock = threading.RLock()
        self._session: Any = None
        self._runtime: Any = None

    @property
    def region(self) -> str:
        return str(self._runtime.meta.region_name) if self._runtime else self._access.region

    def runtime(self) -> Any:
        with self._lock:
            if self._runtime is None:
                self._session = boto3.Session(botocore_session=new_session(self._access, self._transport))
                client = self._client("bedrock-runtime", self._access.endpoint)
                client.meta.events.unregister("before-send", self._transport.send)
                client.meta.events.register("before-send", send_recorded)
                client.meta.events.register("before-call", put_body)
                self._runtime = client
            return self._runtime

    def catalogue(self) -> Any:
        """Whoever has an endpoint of their own may be forbidden to call the public one."""
        with self._lock:
            endpoint = self.runtime().meta.endpoint_url
            if _PUBLIC_ENDPOINT.fullmatch(endpoint) and not self._access.endpoint:
                return self._client("bedrock", "")
            if self._access.credentials != "key":
                endpoint = os.environ.get("AWS_ENDPOINT_URL_BEDROCK") or endpoint
            return self._client("bedrock", endpoint)

    def _client(self, service: str, endpoint: str) -> Any:
        access = self._access
        if access.credentials == "key":
            config = Config(signature_version="bearer", ignore_configured_endpoint_urls=True)
        elif access.credentials == "chain" and not access.endpoint:
            config = Config()
        else:
            # Left open, AWS_BEARER_TOKEN_BEDROCK would win, and go to this profile's endpoint.
            config = Config(signature_version="v4")
        try:
            return self._session.client(service, endpoint_url=endpoint or None, config=config)
        except ValueError as error:
            raise setup_failure(error, access.profile_name) from error


def new_session(access: Access, transport: Transport) -> botocore.session.Session:
    """Its settings and its handler also reach the SSO and STS clients that botocore makes for itself."""
    session = botocore.session.Session(
        profile=access.profile_name if access.credentials == "profile" else None
    )
    session.register_component("data_loader", _loader())
    # botocore itself reads only AWS_DEFAULT_REGION, while the AWS CLI and the other SDKs prefer AWS_REGION.
    if region := access.region or os.environ.get("AWS_REGION"):
        session.set_config_variable("region", region)
    # The defaults mode "auto" would ask the metadata service for the region.
    session.set_default_client_config(Config(retries={"total_max_attempts": 1}, defaults_mode="legacy"))
    session.register("before-send", transport.send)
    if access.credentials == "key":
        environment = {"AWS_BEARER_TOKEN_BEDROCK": access.key}
        session.register_component("token_provider", ScopedEnvTokenProvider(session, environment))
        session.register_component("credential_provider", CredentialResolver([]))
        return session
    chain = session.get_component("credential_provider")
    if access.credentials == "instance":
        chain.providers = [chain.get_provider("container-role"), chain.get_provider("iam-role")]
    else:
        # A profile's credential_source reaches this provider even when it is out of the chain.
        chain.get_provider("iam-role").load = _refuse_metadata
        chain.remove("iam-role")
    return session


@cache
def _loader() -> Any:
    """Shared, as each session would otherwise parse megabytes of service descriptions again."""
    return create_loader()


def _read_descriptions() -> None:
    loader = _loader()
    for name in ("endpoints", "partitions"):
        loader.load_data(name)
    for service in ("bedrock", "bedrock-runtime"):
        for kind in ("service-2", "endpoint-rule-set-1"):
            loader.load_service_model(service, kind)


# With the import, their many objects are set aside from garbage collection.
_read_descriptions()


def _refuse_metadata() -> NoReturn:
    reason = "The instance metadata service is asked only if you choose the instance role."
    raise CredentialRetrievalError(provider="Ec2InstanceMetadata", error_msg=reason)
