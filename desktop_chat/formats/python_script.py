"""One request as a Python program that uses the provider's own SDK."""

from dataclasses import dataclass
from typing import Any

from desktop_chat.formats.calling import ApiCall

_SDK_ARGUMENTS = ("model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking")
_BINARY_FIELDS = ("bytes", "redactedContent")
_FREE_FORM_FIELDS = ("input", "json", "additionalModelRequestFields")


def export(call: ApiCall) -> str:
    return _converse(call) if call.is_converse else _anthropic(call)


def _anthropic(call: ApiCall) -> str:
    request = {name: call.body[name] for name in _SDK_ARGUMENTS if name in call.body}
    # As extra_body, these do not depend on the version of the SDK.
    if others := {name: value for name, value in call.body.items() if name not in (*request, "stream")}:
        request["extra_body"] = others
    address = f'base_url=os.environ.get("ANTHROPIC_BASE_URL") or {call.address!r}' if call.address else ""
    imports = "import os\n\nimport anthropic" if address else "import anthropic"
    return f"""\
# Needs: pip install anthropic. The key comes from ANTHROPIC_API_KEY.
{imports}

request = {_literal(request)}

client = anthropic.Anthropic({address})
with client.messages.stream(**request) as stream:
    print(stream.get_final_message().to_json())
"""


def _converse(call: ApiCall) -> str:
    usual_region = 'os.environ.get("AWS_REGION") or boto3.Session().region_name or "us-east-1"'
    region = repr(call.region) if call.region else usual_region
    fallback = f" or {call.address!r}" if call.address else ""
    return f"""\
# Needs: pip install boto3. The credentials come from the AWS variables and files.
import base64
import json
import os

import boto3

request = {_literal(_with_bytes(call.body))}

client = boto3.client(
    "bedrock-runtime",
    region_name={region},
    endpoint_url=os.environ.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"){fallback},
)
response = client.converse(**request)
print(json.dumps(response, indent=2, default=lambda data: base64.b64encode(data).decode()))
"""


@dataclass
class _Bytes:
    encoded: str

    def __repr__(self) -> str:
        return f"base64.b64decode({self.encoded!r})"


def _with_bytes(value: Any, name: str = "") -> Any:
    """boto3 takes bytes where the wire has base64."""
    if name in _FREE_FORM_FIELDS:
        return value
    if isinstance(value, dict):
        return {key: _with_bytes(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_bytes(item) for item in value]
    return _Bytes(value) if name in _BINARY_FIELDS and isinstance(value, str) else value


def _literal(value: Any, indent: str = "") -> str:
    inner = indent + "    "
    if isinstance(value, dict) and value:
        lines = (f"{inner}{key!r}: {_literal(item, inner)},\n" for key, item in value.items())
        return f"{{\n{''.join(lines)}{indent}}}"
    if isinstance(value, list) and value:
        lines = (f"{inner}{_literal(item, inner)},\n" for item in value)
        return f"[\n{''.join(lines)}{indent}]"
    return repr(value)
