"""The stand-in's AWS account: its credentials, its permissions and its list of models."""

import hashlib
import hmac
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, urlsplit

from tests.support.converse_rules import MODEL_PREFIX
from tests.support.replies import HttpError

REGION = "us-east-1"
BAD_CREDENTIALS = HttpError(
    403, "UnrecognizedClientException", "The security token included in the request is invalid."
)
UNKNOWN_MODEL = HttpError(400, "ValidationException", "The provided model identifier is invalid.")


def denied(action):
    return HttpError(403, "AccessDeniedException", f"User: tester is not authorized to perform: {action}")


@dataclass
class AwsAccount:
    key_id: str = "AKIDDUMMYFORTESTS"
    secret: str = "dummy-secret-for-tests"
    may_stream: bool = True
    may_list: bool = True

    @property
    def variables(self):
        return {"AWS_ACCESS_KEY_ID": self.key_id, "AWS_SECRET_ACCESS_KEY": self.secret}

    @property
    def sso_role(self):
        keys = {"accessKeyId": self.key_id, "secretAccessKey": self.secret, "sessionToken": "dummy-token"}
        return {"roleCredentials": keys | {"expiration": 32_000_000_000_000}}

    def has_signed(self, method, target, headers, raw):
        """Checks a Signature Version 4 in full, so a body that changed after signing fails."""
        pattern = rf"AWS4-HMAC-SHA256 Credential={self.key_id}/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
        if not (match := re.fullmatch(pattern, headers.get("Authorization", ""))):
            return False
        scope, names, signature = match.groups()
        url = urlsplit(target)
        signed = "".join(f"{name}:{headers[name]}\n" for name in names.split(";"))
        query = "&".join(sorted(url.query.split("&")))
        canonical = [method, quote(url.path), query, signed, names, hashlib.sha256(raw).hexdigest()]
        hashed = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        key = f"AWS4{self.secret}".encode()
        for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{headers['X-Amz-Date']}\n{scope}\n{hashed}"):
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature


def catalogue_page(target, models):
    """Like the real Claude models, these are served only through inference profiles."""
    url = urlsplit(target)
    if url.path == "/foundation-models":
        return {"modelSummaries": []}
    is_system = dict(parse_qsl(url.query)).get("type") != "APPLICATION"
    profiles = [
        {
            "inferenceProfileId": MODEL_PREFIX + model.id,
            "inferenceProfileName": f"Global {model.display_name}",
            "models": [{"modelArn": f"arn:aws:bedrock:::foundation-model/anthropic.{model.id}"}],
        }
        for model in models.values()
    ]
    return {"inferenceProfileSummaries": profiles if is_system else []}
