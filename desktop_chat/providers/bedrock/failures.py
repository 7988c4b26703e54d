"""Puts what AWS and botocore report into plain words, with the cause and the remedy."""

import re
import shlex
from collections.abc import Mapping

from botocore import exceptions as aws

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.conversation.wording import one_line
from desktop_chat.providers.failures import refusal

_ACCOUNT = (Remedy.RETRY, Remedy.SETTINGS)
_MODEL = (Remedy.CHOOSE_MODEL, Remedy.SETTINGS, Remedy.RETRY)
_STATUS_IN_STREAM = {
    "validationException": 400,
    "throttlingException": 429,
    "serviceUnavailableException": 503,
}
_NO_STREAMING = (
    r"InvokeModelWithResponseStream|(not|n't) support\w* .{0,20}streaming|unsupported for streaming"
)

# Patterns for "code: message", as one code covers many causes. The first match counts.
_CAUSES: tuple[tuple[str, str, tuple[Remedy, ...]], ...] = (
    (
        r"Signature (expired|not yet current)",
        "AWS refused the request's date. Correct this computer's clock, then retry.",
        (Remedy.RETRY,),
    ),
    (
        r"ExpiredToken|(token|key)\b.* expired",
        "The AWS credentials have expired. Renew them, then retry.",
        _ACCOUNT,
    ),
    (
        r"UnrecognizedClient|InvalidSignature|IncompleteSignature|security token|API key|Authentication",
        "AWS did not accept the credentials. Check them, and that they are valid in {region}.",
        (Remedy.SETTINGS, Remedy.RETRY),
    ),
    (
        r"on-demand throughput",
        "This model is served only through an inference profile. Use that id, which starts with "
        "global., us., eu. or the like.",
        _MODEL,
    ),
    (
        r"AccessDenied|use case details|access to the model",
        "These credentials are not allowed to use this model in {region}. Ask for model access and the "
        "bedrock:InvokeModel permission, or choose another model.",
        _MODEL,
    ),
    (
        r"model identifier is invalid|ResourceNotFound|end of its life",
        "Bedrock has no such model in {region}. Check the model id and the region.",
        _MODEL,
    ),
)


class StreamingRefusedError(RequestError):
    def __init__(self, detail: str) -> None:
        text = "Streaming is not permitted here, so Converse is used: each reply appears when it is complete."
        super().__init__(text, detail, transient=True, retry_after=0)


def aws_refusal(status: int, code: str, detail: str, headers: Mapping[str, str], region: str) -> RequestError:
    shown = one_line(detail, 600)
    general = refusal(status, detail, headers)
    if status == 429 or code == "ThrottlingException":
        text = f"Bedrock is throttling: the rate limit in {region} was reached. Wait, or ask AWS for more."
        is_warming = code == "ModelNotReadyException"
        text = "The model is not ready yet. Retry in a moment." if is_warming else text
        return RequestError(text, shown, transient=True, retry_after=general.retry_after)
    if status not in (400, 401, 403, 404):
        return general
    if re.search(_NO_STREAMING, detail):
        return StreamingRefusedError(shown)
    for pattern, text, remedies in _CAUSES:
        if re.search(pattern, f"{code}: {detail}", re.IGNORECASE):
            return RequestError(text.format(region=region), shown, *remedies)
    return general


def stream_failure(headers: Mapping[str, str], payload: bytes, region: str) -> RequestError:
    """For an exception or error frame inside a 200 response."""
    code = headers.get(":exception-type") or headers.get(":error-code", "")
    fields = jsontext.parse(payload.decode() or "{}")
    detail = str(fields.get("message") or fields.get("Message") or headers.get(":error-message", code))
    if code in _STATUS_IN_STREAM:
        return aws_refusal(_STATUS_IN_STREAM[code], code, detail, {}, region)
    text = "Bedrock failed in the middle of the reply. A retry usually works."
    return RequestError(text, one_line(f"{code}: {detail}", 600), transient=True)


def setup_failure(error: Exception, profile: str) -> RequestError:
    """For what goes wrong before Bedrock is asked."""
    option = f"--profile {shlex.quote(profile)}"
    match error:
        case aws.SSOError() | aws.TokenRetrievalError():
            text = f"The AWS SSO login is missing or has expired. Run “aws sso login {option}”, then retry."
        case aws.LoginError():
            text = f"The AWS login is missing or has expired. Run “aws login {option}”, then retry."
        case aws.NoCredentialsError() | aws.PartialCredentialsError() | aws.NoAuthTokenError():
            text = "No AWS credentials were found. Run “aws configure”, or choose others in Settings."
        case aws.NoRegionError():
            text = "No AWS region is set. Give the profile one, or set AWS_REGION."
        case aws.InvalidRegionError():
            text = "The AWS region is not valid. It should look like us-east-1."
        case aws.ProfileNotFound():
            text = f"The AWS profile “{profile}” does not exist. Create it, or choose another."
        case aws.InvalidEndpointConfigurationError():
            text = "The endpoint cannot be used. A Bedrock API key goes only to an https address."
        case aws.ParamValidationError():
            return RequestError("No model is chosen.", one_line(str(error), 600), *_MODEL)
        case aws.ClientError() | aws.CredentialRetrievalError() | RuntimeError():
            text = f"Getting credentials for the AWS profile “{profile}” failed. Renew them, then retry."
        case _:
            text = "The AWS settings cannot be used. Check the profile, the AWS variables and ~/.aws/config."
    return RequestError(text, one_line(str(error), 600), *_ACCOUNT)
