"""Shows a turn in the terminal: the answer on stdout, everything else on stderr."""

import sys
import time

from desktop_chat.cli.terminal import say, write
from desktop_chat.conversation import wording
from desktop_chat.conversation.blocks import is_server_call, text_of
from desktop_chat.conversation.citations import Citations
from desktop_chat.conversation.events import Event, MessageAdded, ReplyGrew, RetryScheduled, RunChanged
from desktop_chat.conversation.messages import BEDROCK, Message
from desktop_chat.conversation.notices import Notice, Remedy
from desktop_chat.conversation.runs import Run, byte_count
from desktop_chat.conversation.short_answers import short_answer
from desktop_chat.workspace.chat import Chat

_HINTS = {
    Remedy.SETTINGS: "check the profile in the window's Settings, or {variables}",
    Remedy.BILLING: "add credit in the Console",
    Remedy.CHOOSE_MODEL: "choose another model with --model",
    Remedy.USE_AUTO: "use --tool-choice auto",
    Remedy.RAISE_LIMIT: "raise --max-tokens",
    Remedy.CONTINUE: "send another message with --continue",
    Remedy.LIMITS: "raise the limit in settings.toml, or go on in the window",
    Remedy.ALLOW_FETCH: "pass --yes to allow it, or --web off",
    Remedy.SHRINK: "open it in the window, which can retry with less history",
    Remedy.DROP_THINKING: "open it in the window, which can retry without earlier thinking",
}


class TurnPrinter:
    """On a terminal, text appears as it streams. A pipe gets only the final answer, since until a reply
    ends nobody knows whether it is the answer, a remark before a call, or about to fail."""

    def __init__(self) -> None:
        self._streams = sys.stdout.isatty()
        self._shown = ""
        self.error: OSError | None = None
        """Why the output could not be written, as when a pipe's reader has left."""

    def __call__(self, chat: Chat, event: Event) -> None:
        try:
            self._print(chat, event)
        except OSError as error:
            self.error = error
            chat.stop()

    def _print(self, chat: Chat, event: Event) -> None:
        match event:
            case ReplyGrew(reply) if self._streams and not chat.options.short_answers:
                self._show(text_of(reply.content))
            case MessageAdded(message) if message.reply:
                self._finish_reply(message)
            case RunChanged(run) if run.state == "done":
                say(_result_line(run))
            case RetryScheduled(attempt, at, number, limit) if attempt.failure:
                self.end_line()
                wait = max(0.0, at - time.time())
                say(f"{attempt.failure.text} Retry {number} of {limit} in {wait:.1f} s.")

    def _show(self, text: str) -> None:
        write(sys.stdout, text[len(self._shown) :])
        self._shown = text

    def end_line(self) -> None:
        if self._shown and not self._shown.endswith("\n"):
            write(sys.stdout, "\n")
        self._shown = ""

    def _finish_reply(self, message: Message) -> None:
        assert message.reply
        is_answer = message.is_answer
        if message.reply.short:
            self._show(short_answer(message.text, is_final=True) if is_answer else "")
        elif is_answer or self._streams:
            citations = Citations(message.content)
            # Streamed text is on screen already, without its marks.
            marked = citations.marked(
                (b for b in message.content if b.get("type") == "text"), as_markdown=False
            )
            sources = citations.listed(as_markdown=False)
            self._show((message.text if self._shown else marked) + (f"\n\n{sources}" if sources else ""))
        elif message.text.strip() and not message.reply.is_discarded:
            say(message.text.strip())
        self.end_line()
        if message.reply.left_behind:
            say(f"Not sent to this provider: {'; '.join(message.reply.left_behind)}.")
        for block in filter(is_server_call, message.content):
            say(f"→ {block.get('name')}({wording.arguments_line(block.get('input'))}) on the server")
        for call in message.calls:
            written = message.reply.fragments.get(call.position)
            arguments = (
                wording.arguments_line(call.arguments) if written is None else wording.one_line(written, 200)
            )
            say(f"→ {call.name}({arguments})")


def _result_line(run: Run) -> str:
    text = text_of(run.returned)
    facts = [wording.one_line(text, 200) if run.failed else wording.size(byte_count(run.returned))]
    if run.seconds is not None:
        facts.append(wording.duration(run.seconds))
    said = " · ".join(filter(None, [run.stand_in, *facts, *run.changes]))
    return f"← {run.tool} {wording.outcome_label(run.outcome or '')}: {said}"


def explain(notice: Notice, conversation_id: str, provider: str) -> None:
    say(f"{notice.text} {notice.detail}".strip())
    if hints := [_HINTS[remedy] for remedy in notice.remedies if remedy in _HINTS]:
        variables = "the AWS variables" if provider == BEDROCK else "ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL"
        say(f"To mend it: {'; or '.join(hints)}.".format(variables=variables))
    say(f"The conversation is saved as {conversation_id}.")
