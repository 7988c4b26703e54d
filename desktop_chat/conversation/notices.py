"""Why a turn ended, in plain words, with the actions that mend it."""

from enum import StrEnum

from msgspec import Struct

from desktop_chat.conversation.messages import STOPPED, Reply


class Remedy(StrEnum):
    RETRY = "retry"
    CONTINUE = "continue"
    SETTINGS = "settings"
    BILLING = "billing"
    OPTIONS = "options"
    CHOOSE_MODEL = "choose-model"
    USE_AUTO = "use-auto"
    RAISE_LIMIT = "raise-limit"
    SHRINK = "shrink"
    DROP_THINKING = "drop-thinking"
    EDIT = "edit"
    GO_BACK = "go-back"
    REPAIR = "repair"
    PROBLEMS = "problems"
    OVERSPEND = "overspend"
    LIMITS = "limits"
    ALLOW_FETCH = "allow-fetch"
    DROP_FETCH = "drop-fetch"


class Notice(Struct, frozen=True, omit_defaults=True):
    text: str
    detail: str = ""
    remedies: tuple[Remedy, ...] = ()
    is_error: bool = False
    is_pause: bool = False
    """Whether the turn only waits for the user's word."""
    subjects: tuple[str, ...] = ()
    """What that word would be about."""


class RequestError(Exception):
    """A request that gave no usable reply."""

    def __init__(
        self,
        text: str,
        detail: str = "",
        *remedies: Remedy,
        transient: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(f"{text} {detail}".strip())
        self.notice = Notice(text, detail, remedies or (Remedy.RETRY,), is_error=True)
        self.transient = transient
        """Whether the same request may well work in a moment."""
        self.retry_after = retry_after


class HeldBack(RequestError):
    """A request that is not sent until the user agrees."""

    def __init__(self, text: str, detail: str, *remedies: Remedy, subjects: tuple[str, ...] = ()) -> None:
        super().__init__(text, detail)
        self.notice = Notice(text, detail, remedies, is_pause=True, subjects=subjects)


def stop_notice(reply: Reply, *, is_empty: bool) -> Notice | None:
    """What to say about a reply that did not simply finish."""
    match reply.stop_reason:
        case "max_tokens":
            return Notice("The reply was cut off at the output limit.", "", (Remedy.RAISE_LIMIT,))
        case "model_context_window_exceeded":
            return Notice("The reply was cut off: the model's context window is full.", "", (Remedy.SHRINK,))
        case "refusal":
            details = reply.stop_details or {}
            why = ": ".join(str(details[key]) for key in ("category", "explanation") if details.get(key))
            text = "The model declined to answer. This reply is not sent back to it."
            return Notice(text, why, (Remedy.EDIT, Remedy.CHOOSE_MODEL), is_error=True)
        case "schema_enforcement_failed":
            text = "The reply missed a strict schema. None of its calls ran, and it is not sent back."
            return Notice(text, "", (Remedy.RETRY,), is_error=True)
        case "guardrail_intervened" | "content_filtered" as reason:
            who = "A Bedrock guardrail" if reason == "guardrail_intervened" else "A content filter"
            text = f"{who} blocked this reply. It is not sent back to the model."
            return Notice(text, "", (Remedy.EDIT, Remedy.RETRY), is_error=True)
        case "malformed_model_output" | "malformed_tool_use" as reason:
            what = "tool call" if reason == "malformed_tool_use" else "reply"
            text = f"The model wrote a malformed {what}. No call ran, and the reply is not sent back."
            return Notice(text, "", (Remedy.RETRY,), is_error=True)
        case reason if reason == STOPPED:
            return Notice("You stopped this reply.", "", (Remedy.RETRY,))
        case reason if not reply.is_complete:
            return Notice(f"The reply ended for the reason “{reason}”.", "", (Remedy.RETRY,))
        case reason if is_empty and reason != "pause_turn":
            return Notice(f"The model ended its turn with no answer ({reason}).", "", (Remedy.RETRY,))
    return None
