"""Explains an API error from its text alone: a response body, an SDK's exception or a traceback."""

import re

from msgspec import Struct

from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.faults import Fault
from desktop_chat.conversation.wording import one_line

ANTHROPIC_SNIPPET = """\
import anthropic

try:
    response = client.messages.create(**request)  # Your own call goes here.
except anthropic.APIStatusError as error:
    with open("failing-request.json", "wb") as file:
        file.write(error.request.content)
    raise
"""
BOTO3_SNIPPET = """\
import base64, json

def save_request(params, **_):
    with open("failing-request.json", "w", encoding="utf-8") as file:
        json.dump(params, file, default=lambda data: base64.b64encode(data).decode())

# Before your call. The file then holds the latest request, which is the one that failed.
client.meta.events.register("provide-client-params.bedrock-runtime.Converse", save_request)
client.meta.events.register("provide-client-params.bedrock-runtime.ConverseStream", save_request)
"""

_BEDROCK = re.compile(
    r"boto|ValidationException|Converse|toolConfig|toolResult|toolUse|ContentBlock|The model returned"
)
_API_ERROR = re.compile(
    r"\b(invalid_request|authentication|permission|not_found|rate_limit|overloaded|billing)_error\b"
    r"|Error code: [45]\d\d|API Error: [45]\d\d|anthropic\.\w+Error|ValidationException"
    r"|when calling the (Converse|InvokeModel)|Parameter validation failed|The model returned the following"
)
_PATH = re.compile(
    r"(?<![\w./])(?:messages|tools|system|toolConfig\.tools)(?:\.\d+|\[\d+\])(?:\.\w+|\[\d+\])*"
    r"|(?<![\w./])(?:tool_choice|max_tokens|temperature|top_p|top_k|stop_sequences)(?=: )"
)
# The API names the variant of a block or a tool as if it were a field.
_VARIANT = re.compile(
    r"(?<=\d)\.(?:custom|tool_use|tool_result)\b|(?<=\d)\.(?:text|thinking|image|document)(?=\.\w)"
)

_KNOWN: list[tuple[str, Fault]] = [
    (
        r"ids were found without|Expected toolResult blocks|Did not find \d+ .?tool_result",
        faults.UNANSWERED._replace(cause="A call has no result at the start of the next message."),
    ),
    (
        r"unexpected .?tool_use_id|toolResult blocks .{0,60}exceeds",
        faults.ORPHAN._replace(cause="A result answers no call of the message before."),
    ),
    (
        r"must have a single result|toolResult blocks .{0,60}duplicate",
        faults.SECOND_RESULT._replace(cause="A call has more than one result."),
    ),
    (
        r"ids must be unique|toolUse blocks .{0,60}duplicate",
        faults.REUSED_ID._replace(cause="Two calls have the same id."),
    ),
    (r"found without a corresponding", faults.OPEN_SERVER_CALL),
    (r"toolConfig field must be defined", faults.NO_TOOL_CONFIG),
    (r"must alternate", faults.SAME_ROLE),
    (r"first message must use|must start with a user|at least one message is required", faults.NO_USER_FIRST),
    (
        r"blocks can only be in|cannot be provided in the same turn",
        faults.WRONG_ROLE._replace(cause="A block is in a message of the wrong role."),
    ),
    (
        r"Unexpected role|role: Input should be",
        faults.BAD_ROLE._replace(cause="A role is neither user nor assistant."),
    ),
    (r"text content blocks must|text field .{0,80}is blank", faults.BLANK_TEXT),
    (r"must have non-empty content|content field .{0,80}is empty", faults.EMPTY_MESSAGE),
    (r"cannot be empty if .?is_error", faults.EMPTY_ERROR),
    (
        r"bound to a different conversation",
        Fault(
            "The system prompt, the tools or a message changed after this thinking was written.",
            "Only append to a conversation, or remove all thinking that follows the change.",
        ),
    ),
    (
        r"Invalid .?(signature|data).? in|signature: Field required",
        faults.UNSIGNED_THINKING._replace(cause="The thinking was altered, or its signature is missing."),
    ),
    (r"assistant message prefill", faults.PREFILL),
    (r"tool_choice.{0,60}(not supported|forces tool use)", faults.FORCED_CHOICE),
    (r"input: Input should be|toolUse\.input is", faults.BAD_INPUT),
    (r"(\bid|tool_use_id): String should match", faults.BAD_ID),
    (
        r"name: String should match|toolSpec\.name",
        faults.BAD_NAME._replace(cause="A tool's name has 1 to 128 letters, digits, _ or - (64 on Bedrock)."),
    ),
    (r"Tool names must be unique", faults.SAME_NAME._replace(cause="Two tools have the same name.")),
    (
        r"input_schema(\.\w+)*:|input_schema does not|inputSchema.{0,40}invalid",
        faults.BAD_SCHEMA._replace(cause="The API refuses a tool's schema."),
    ),
    (r"(temperature|top_p|top_k).?(: Extra| may only| is deprecated| is not supported)", faults.SAMPLING),
    (
        r"Extra inputs are not permitted|Unknown parameter in",
        faults.UNKNOWN_FIELD._replace(
            cause="The request has a field that this API does not know, perhaps in another API's spelling."
        ),
    ),
    (
        r": Input should be a valid|Invalid type for parameter|toolResult.{0,20}json is invalid",
        faults.WRONG_CONTENT._replace(cause="A value has the wrong type."),
    ),
    (
        r"(prompt|Input) is too long|Input Tokens Exceeded",
        Fault(
            "The request does not fit the model's context window.",
            "Shorten long results, or drop the oldest turns.",
        ),
    ),
    (
        r"support (the )?effort|thinking\.type\.\w+.{0,3} is not supported|allowed number of output",
        faults.UNSUPPORTED._replace(cause="The model does not support one of the request's settings."),
    ),
    (
        r"model identifier is invalid|not_found_error.{0,40}model:|model: .{0,99}not_found_error",
        Fault("There is no such model, or it is retired.", "Check the id, and on Bedrock the region."),
    ),
    (
        r"authentication_error|invalid x-api-key|security token included",
        Fault("The API did not accept the credentials.", "Check the key. The messages are not at fault."),
    ),
    (
        r"Object of type \w*(Block|Message) is not JSON serializable",
        Fault("The SDK's objects are not plain JSON.", "Call to_dict() on each block before json.dumps."),
    ),
    (
        r"'\w+Block' object has no attribute",
        Fault(
            "The code expects one kind of block, but a reply mixes text, thinking and calls in any order.",
            "Go through response.content, and look at each block's type.",
        ),
    ),
    (
        r"rate_limit_error|overloaded_error|ThrottlingException",
        Fault(
            "The API is busy, or a rate limit was reached.",
            "Wait and send it again. The messages are not at fault.",
        ),
    ),
]


class Explanation(Struct, frozen=True):
    cause: str
    remedy: str
    path: str
    snippet: str
    """Python that saves the failing request to a file."""


def path_in(message: str) -> str:
    """The place in the request that an error names, or "" if it names none."""
    found = _PATH.search(message.replace("\\n", "\n"))
    return _VARIANT.sub("", re.sub(r"\[(\d+)\]", r".\1", found[0])) if found else ""


def explain_error(text: str) -> Explanation | None:
    # A traceback's indented lines are source code, which may mention anything.
    is_traceback = "Traceback (most recent call last)" in text
    said = "\n".join(line for line in text.splitlines() if not (is_traceback and line.startswith("  ")))
    said = said if _API_ERROR.search(said) else text
    fault = next((fault for pattern, fault in _KNOWN if re.search(pattern, said)), None)
    if fault is None:
        marker = _API_ERROR.search(said)
        if marker:
            line_start = said.rfind("\n", 0, marker.start()) + 1
            cause = f"The API refused the request: {one_line(said[line_start:], 400)}"
        elif is_traceback:
            cause = (
                f"This is your program's error, not the API's: {one_line(text.strip().splitlines()[-1], 400)}"
            )
        else:
            return None
        fault = Fault(cause, "Save the request, and open that file to have it checked.")
    is_boto3 = _BEDROCK.search(text) and not re.search(r"anthropic\.\w+Error", text)
    return Explanation(
        fault.cause, fault.remedy, path_in(said), BOTO3_SNIPPET if is_boto3 else ANTHROPIC_SNIPPET
    )
