"""One request as a curl command for a POSIX shell.

The body is a quoted here-document: the shell expands nothing in it, and no limit on arguments applies.
No line of formatted JSON can be the word that ends it.
"""

import json
import re
import shlex
from typing import Any
from urllib.parse import quote

from desktop_chat.formats.calling import ApiCall

_CURL = "curl --silent --show-error --fail-with-body --no-buffer"


def export(call: ApiCall) -> str:
    return _converse(call) if call.is_converse else _anthropic(call)


def _anthropic(call: ApiCall) -> str:
    return f"""\
address={shlex.quote(call.address or "https://api.anthropic.com")}
address="${{ANTHROPIC_BASE_URL:-$address}}"
{_CURL} "${{address%/}}/v1/messages" \\
  --header "Authorization: Bearer $ANTHROPIC_API_KEY" \\
  --header 'anthropic-version: 2026-10-21' \\
{_body(call.body)}"""


def _converse(call: ApiCall) -> str:
    body = dict(call.body)
    model = quote(str(body.pop("modelId", "")), safe="", errors="replace")
    address = shlex.quote(call.address) if call.address else '"https://bedrock-runtime.$region.amazonaws.com"'
    caveat = (
        "# With access keys, this needs a recent curl: older ones sign a model id with a colon wrongly.\n"
    )
    return f"""\
{caveat * ("%" in model)}region="{call.region or "${AWS_REGION:-${AWS_DEFAULT_REGION:-us-east-1}}"}"
address={address}
address="${{AWS_ENDPOINT_URL_BEDROCK_RUNTIME:-$address}}"
if [ -n "$AWS_BEARER_TOKEN_BEDROCK" ]; then
  set -- --header "Authorization: Bearer $AWS_BEARER_TOKEN_BEDROCK"
else
  set -- --aws-sigv4 "aws:amz:$region:bedrock" --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY"
  [ -z "$AWS_SESSION_TOKEN" ] || set -- "$@" --header "x-amz-security-token: $AWS_SESSION_TOKEN"
fi
{_CURL} "$@" \\
  "${{address%/}}/model/{model}/converse" \\
{_body(body)}"""


def _body(body: dict[str, Any]) -> str:
    text = json.dumps(body, indent=2, ensure_ascii=False)
    # JSON leaves these bare, and a terminal would act on them when the command is pasted.
    text = re.sub(r"[\x7f-\x9f\ud800-\udfff]", lambda match: json.dumps(match[0])[1:-1], text)
    return f"  --header 'content-type: application/json' \\\n  --data-binary @- <<'JSON'\n{text}\nJSON\n"
