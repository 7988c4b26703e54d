"""Every fault in words: its cause, the user's remedy, and what a repair does about it."""

from typing import NamedTuple


class Fault(NamedTuple):
    cause: str
    """May have one {} for its subject."""
    remedy: str
    change: str = ""
    """Empty where a repair leaves it."""
    mistake: str = ""
    is_warning: bool = False


def _warning(cause: str, remedy: str, change: str = "", mistake: str = "") -> Fault:
    return Fault(cause, remedy, change, mistake, is_warning=True)


_REMOVED = "It was removed."
_AS_TEXT = "It was kept as text."
_MOVED_UP = "It was moved to directly after its call."

# Calls and results
UNANSWERED = Fault(
    "This call has no result in the next message.",
    "Answer every call in the next user message, with an error result if it failed or was not run.",
    "An error result was added.",
)
ORPHAN = Fault(
    "This result answers no call of the message before.",
    "Append the assistant's whole content first, and copy the id from its call.",
    _AS_TEXT,
)
SECOND_RESULT = Fault(
    "This call has a result already.",
    "Send exactly one result for each call.",
    _AS_TEXT,
    "The results are appended twice, or their list is not emptied between rounds.",
)
LATE_RESULT = Fault(
    "Other messages stand between this result and its call.",
    "Put all of a reply's results in one user message, directly after that reply.",
    _MOVED_UP,
)
EARLY_RESULT = Fault(
    "This result comes before its call.",
    "Append the assistant's reply first, and then the results.",
    _MOVED_UP,
    "The result is appended before the reply that asked for it.",
)
RESULT_AFTER_TEXT = Fault(
    "Results must come before anything else in their turn.", "Put any text after the results.", _MOVED_UP
)
REUSED_ID = Fault(
    "An earlier call has the same id.",
    "Keep the id that the API gave each call, and append each reply once.",
    "The call and its result got a new id.",
)
BAD_ID = Fault(
    "The call's id is missing, too long, or has characters that the API refuses.",
    "Keep the id that the API gave the call.",
    "The call and its result got a new id.",
)
OPEN_SERVER_CALL = Fault(
    "The user writes again while this server tool call has no result.",
    "After pause_turn, send the reply back unchanged, with no new user message.",
    _REMOVED,
)
BAD_INPUT = Fault(
    "A call's input must be an object.",
    "Send the input back as the API gave it, not as a JSON string.",
    "It was made an object.",
)
EMPTY_ERROR = Fault("An error result has no content.", "Say what went wrong.", "A placeholder was added.")
BAD_ARGUMENTS = _warning(
    "The arguments miss the tool's schema: {}",
    "Validate arguments before running a tool, and answer with an error result if they fail.",
)
UNKNOWN_TOOL = _warning("No tool named {} is defined.", "Send the same tools with every request.")

# Messages
NO_USER_FIRST = Fault(
    "A request starts with a user message.",
    "Keep the first prompt, and shorten a history only just before a prompt.",
    "A placeholder was added.",
)
BAD_ROLE = Fault(
    "The role is {}, but must be user or assistant.",
    "Send results as the user, and the model's replies as the assistant.",
    "The role was corrected.",
)
SYSTEM_FIRST = Fault(
    "The system prompt is sent as a message.",
    "Pass it in the request's system field.",
    "It was moved there.",
)
SYSTEM_LATER = _warning(
    "Only some models take a system message within a conversation.",
    "Use the system field, or a user message.",
    "It was made a user message.",
)
WRONG_ROLE = Fault(
    "This block belongs in a message from the {}.",
    "Calls and thinking go in assistant messages, and results in user messages.",
    "It was moved to one.",
)
SAME_ROLE = Fault(
    "Converse needs user and assistant messages to alternate.",
    "Join neighbouring messages of one role, so that all of a reply's results are in one message.",
    "The messages were joined.",
)
EMPTY_MESSAGE = Fault("The message is empty.", "Leave out messages that have no content.", _REMOVED)
MESSAGE_FIELDS = Fault(
    "A message has only a role and content, but this one also has {}.",
    "Build each message from just those two.",
    "The rest was removed.",
)
OPENAI_SPELLING = Fault(
    "This is how OpenAI's API spells it.",
    "Use this API's own form for tools, calls and results.",
    "It was respelled.",
)
PREFILL = _warning(
    "The request ends with an assistant message, which models from Claude 4.6 on refuse.",
    "End with a user message, and ask there for the format that you want.",
    "A user message was added.",
)

# Content
WRONG_CONTENT = Fault(
    "Content must be {}.",
    "Wrap each piece in a block, and turn other values into text with json.dumps.",
    "It was made into blocks.",
)
BAD_BLOCK = Fault("This is no valid block: {}.", "Send the API's blocks back unchanged.", _AS_TEXT)
UNKNOWN_BLOCK = _warning("Converse has no known block named {}.", "Check its spelling.", _AS_TEXT)
BLANK_TEXT = Fault(
    "The text is blank.", "Leave out text blocks that are empty or only white space.", _REMOVED
)
TOLERATED_BLANK = BLANK_TEXT._replace(cause="The text is blank, which the API may refuse.", is_warning=True)
UNSIGNED_THINKING = Fault(
    "The thinking has no signature.",
    "Send thinking back exactly as it came. When streaming, keep the signature delta.",
    _REMOVED,
)
MISPLACED_ATTACHMENT = _warning(
    "Today's API takes images and documents only from the user.",
    "Attach it to a user message.",
    "It was moved to one.",
)
LONE_DOCUMENT = Fault(
    "Converse needs text beside a document.", "Add a text block.", "A placeholder was added."
)
DOCUMENT_NAME = Fault(
    "A document's name must be unique, with only letters, digits, single spaces, hyphens and brackets.",
    "Rename it, without its file extension.",
    "It was renamed.",
)

# Anywhere
OTHER_SPELLING = Fault(
    "This is how {} spells it.",
    "Use the spelling of the API that the request goes to.",
    "It was respelled.",
    "Code written for one API is used with the other.",
)
WRONG_TYPE = Fault("The value must be {}.", "Correct it, or leave the field out.", _REMOVED)
UNKNOWN_FIELD = _warning(
    "The API refuses this field, unless a beta or a newer version adds it.",
    "Leave it out. For the SDK's objects, use to_dict() and not model_dump().",
    _REMOVED,
)
NOT_JSON = Fault(
    "This cannot be sent as JSON: {}.", "Clean tool output before sending it.", "It was replaced."
)

# Tools and settings
BAD_TOOL = Fault("This is no tool definition.", "Give each tool a name and an input schema.", _REMOVED)
BAD_NAME = Fault("A name has 1 to {} letters, digits, _ or -.", "Rename the tool.", "It was renamed.")
SAME_NAME = Fault("Two tools are named {}.", "Give each tool its own name.", "The second was removed.")
BAD_SCHEMA = Fault(
    "The API refuses this schema: {}.",
    'Use JSON Schema 2020-12, with "type": "object" and no oneOf, anyOf or allOf at its root.',
    "It was adapted, or else replaced by one that takes any object.",
)
NO_TOOL_CONFIG = Fault(
    "Converse needs toolConfig whenever the messages hold calls or results.",
    "Send the same toolConfig with every request of the conversation.",
    "A placeholder tool was defined.",
    "The tools are passed only with the first request.",
)
BAD_CHOICE = Fault("{}", "Define the tool, or leave the choice to the model.", "The choice was removed.")
FORCED_CHOICE = _warning(
    "Models from Claude 5.5 on refuse a forced tool choice, as do older ones while thinking.",
    "Leave the choice to the model, and ask for the tool in the prompt.",
)
REFUSED_CHOICE = FORCED_CHOICE._replace(change="The choice was removed.")
BLANK_STOP = Fault("A stop sequence needs more than white space.", "Leave it out.", _REMOVED)
NO_MODEL = Fault("The request names no model.", "Name one.", "The default model was set.")
OLD_MODEL = _warning("The model {} is retired or close to it.", "Choose a current model.")
REPLACED_MODEL = OLD_MODEL._replace(change="The default model was set.")
NO_MAX_TOKENS = _warning(
    "Every request but a token count needs max_tokens.", "Set it.", "A default limit was set."
)
SAMPLING = _warning(
    "Today's API version refuses temperature, top_p and top_k, and Bedrock refuses them beside thinking.",
    "Leave them out.",
    _REMOVED,
)
UNSUPPORTED = _warning("The model may refuse this: {}.", "Use a value that the model supports.", _REMOVED)
TOO_MANY_TOKENS = _warning("The model writes at most {} tokens.", "Lower the limit.", "It was lowered.")
