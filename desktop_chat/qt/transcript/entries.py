"""Builds the rows of one entry: a message, with the failed attempts that came before it."""

import copy
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from desktop_chat.conversation import blocks, wording
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.citations import Citations
from desktop_chat.conversation.messages import STOPPED, Message, Trim
from desktop_chat.conversation.notices import Remedy
from desktop_chat.conversation.options import model_from_id
from desktop_chat.conversation.origins import source_block, source_of
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.short_answers import short_answer
from desktop_chat.conversation.standing import failures_before, reply_notice
from desktop_chat.conversation.stream import LiveReply
from desktop_chat.providers.replay import SCRIPTED_MODEL
from desktop_chat.qt.markdown.chunks import Kind
from desktop_chat.qt.transcript.rows import (
    AttachmentsRow,
    CallRow,
    FoldRow,
    FooterRow,
    NoteRow,
    NoticeRow,
    Panels,
    Row,
    Style,
)
from desktop_chat.qt.transcript.text_rows import TextRows
from desktop_chat.workspace.chat import Chat

GAP = 8
TURN_GAP = 18


class _Content(Struct):
    """A reply's blocks, whether it is streaming, complete or failed."""

    owner: str
    blocks: list[Block]
    fragments: dict[int, str]
    is_short: bool = False
    is_sent: bool = True
    is_answer: bool = False
    thinking_seconds: dict[int, float] = {}
    live: LiveReply | None = None
    runs: dict[int, Run] = {}
    server_results: list[Block] = []
    is_cleared: bool = False
    can_branch: bool = False
    imported: Message | None = None
    raw_results: dict[int, Any] = {}
    provider: str = ""
    result_provider: str = ""


def _owner(message: Message) -> str:
    """A reply keeps the keys that it had while it streamed."""
    return f"a{message.reply.attempt}" if message.reply and message.reply.attempt else f"m{message.id}"


def block_key(message: Message, position: int) -> str:
    """How the keys of a block's rows begin."""
    is_folded = message.reply and message.reply.short and message.content[position].get("type") == "text"
    part = "files" if position < len(message.labels) else "full" if is_folded else position
    return f"{_owner(message)}/{part}"


class Entry:
    """The entry after the last message is the tail: what is streaming, or why nothing is."""

    def __init__(self, chat: Chat, index: int, panels: Panels) -> None:
        self._chat = chat
        self._index = index
        self._panels = panels
        self._texts: dict[tuple[str, Style], TextRows] = {}

    def _message(self, offset: int) -> Message | None:
        conversation, index = self._chat.conversation, self._index + offset
        return (
            conversation.message(conversation.branch[index])
            if 0 <= index < len(conversation.branch)
            else None
        )

    def build(self, trim: Trim) -> list[Row]:
        previous, message = self._message(-1), self._message(0)
        failures = failures_before(self._chat.conversation, previous.id, message) if previous else []
        if message is None:
            return list(self._tail(failures))
        rows = [row for attempt in failures for row in self._failure(attempt, is_explained=False)]
        rows += self._prompt(message) if message.role == "user" else self._reply(message, trim)
        if message.id == 1 and (origin := self._chat.conversation.origin):
            rows.insert(
                0,
                NoteRow(
                    "origin", TURN_GAP, " ".join([f"Imported from {origin.name}.", *origin.log.notes[:6]])
                ),
            )
        if previous and previous.id < trim.messages_before <= message.id:
            rows.insert(
                0, NoteRow(f"m{message.id}/cut", GAP, "Everything above is no longer sent to the model.")
            )
        return rows

    def _tail(self, failures: list[Attempt]) -> Iterator[Row]:
        chat, journal = self._chat, self._chat.journal
        notice, retry = chat.notice, journal.retry
        for attempt in failures:
            is_explained = attempt is failures[-1] and (retry is not None or notice == attempt.failure)
            yield from self._failure(attempt, is_explained=is_explained)
        if retry and retry.attempt.failure:
            yield NoticeRow(
                "retry", GAP, retry.attempt.failure, retry.at, f"Retry {retry.number} of {retry.limit}"
            )
        elif live := journal.live:
            attempt = chat.conversation.attempts(chat.conversation.head)[-1]
            content = _Content(f"a{attempt.id}", live.content, live.fragments, attempt.short, live=live)
            content.thinking_seconds, content.provider = live.thinking_seconds, attempt.provider
            yield from list(self._content(content)) or [
                NoteRow("waiting", GAP, f"Waiting for {chat.model.name}…")
            ]
        elif notice and (notice.is_error or not chat.is_paused):
            # A retry that failed has no message, and so no branch switcher.
            head = chat.conversation.head
            if notice.remedies and chat.conversation.newest_leaf(head) != head:
                notice = replace(notice, remedies=(*notice.remedies, Remedy.GO_BACK))
            yield NoticeRow("notice", GAP, notice)

    def _failure(self, attempt: Attempt, *, is_explained: bool) -> Iterator[Row]:
        owner = f"a{attempt.id}"
        rows = list(
            self._content(
                _Content(owner, attempt.partial, attempt.fragments, is_sent=False, provider=attempt.provider)
            )
        )
        yield from rows
        said = (
            [attempt.failure.text]
            if attempt.failure and not (is_explained or attempt.failure.is_pause)
            else []
        )
        said += ["The partial reply above is not sent back to the model."] if rows else []
        if said:
            yield NoteRow(f"{owner}/failed", 4, " ".join(said))

    def _prompt(self, message: Message) -> Iterator[Row]:
        owner = f"m{message.id}"
        if message.is_imported:
            yield from self._imported_prompt(message)
        elif message.is_prompt:
            if message.labels:
                yield AttachmentsRow(block_key(message, 0), TURN_GAP, message)
            if text := message.text.strip("\n"):
                key = block_key(message, len(message.labels))
                yield from self._text(key, text, "plain", "prompt", GAP if message.labels else TURN_GAP)
            yield self._footer(message, "Short answer" if message.typed is not None else "", message.text)
        elif len(self._chat.conversation.siblings(message.id)) > 1:
            yield self._footer(message, "These results", "")
        if message.trim:
            cut = "old tool results" if message.trim.results_before else ""
            cut = " and ".join(filter(None, [cut, "older messages" if message.trim.messages_before else ""]))
            yield NoteRow(f"{owner}/trim", 4, f"From here on, {cut} are left out to fit the context window.")

    def _imported_prompt(self, message: Message) -> Iterator[Row]:
        """Block by block, so that what is out of place shows where the log has it."""
        owner, source = f"m{message.id}", source_of(message)
        role = source.get("role") if isinstance(source, dict) else None
        if role != "user":
            yield NoteRow(f"{owner}/role", TURN_GAP, wording.one_line(f"Role: {role}", 100))
        in_cards = self._chat.conversation.calls_answered_in(message)
        for position, block in enumerate(message.content):
            key = f"{owner}/{position}"
            if blocks.is_blank_text(block):
                yield NoteRow(key, GAP, "(A blank text block)")
            elif block.get("type") == "text":
                yield from self._text(
                    key, block["text"].strip("\n"), "plain", "prompt", GAP if position else TURN_GAP
                )
            elif position not in in_cards:
                yield CallRow(key, GAP, block, None, "No result", raw_block=source_block(message, position))
        if not message.content:
            yield NoteRow(f"{owner}/0", GAP, "(An empty message)")
        if message.is_prompt or len(self._chat.conversation.siblings(message.id)) > 1:
            yield self._footer(message, "", message.text)

    def _reply(self, message: Message, trim: Trim) -> Iterator[Row]:
        reply, following = message.reply, self._message(1)
        assert reply
        conversation = self._chat.conversation
        owner = _owner(message)
        runs = self._chat.conversation.current_runs(message.id, following) if message.calls else []
        has_server_calls = any(map(blocks.is_server_call, message.content))
        later = (
            [m for m in (following, self._message(2)) if m and m.role == "assistant"]
            if has_server_calls
            else []
        )
        content = _Content(
            owner,
            message.content,
            reply.fragments,
            is_short=reply.short,
            is_sent=not reply.is_discarded,
            is_answer=message.is_answer,
            thinking_seconds=reply.thinking_seconds,
            runs={run.position: run for run in runs},
            server_results=[block for other in later for block in other.content],
            can_branch=following is not None and not self._chat.is_running,
            provider=reply.provider,
            result_provider=next((a.provider for a in conversation.attempts(following.id)), "")
            if following
            else "",
            is_cleared=following is not None and following.id < trim.results_before,
        )
        if message.is_imported:
            pairs = conversation.results_of(message)
            content.imported = message
            content.raw_results = {call: source_block(*place) for call, place in pairs.items()}
        if reply.thinking_left_out:
            yield NoteRow(
                f"{owner}/unbound",
                GAP,
                "Earlier thinking is left out from here on: the prompt, tools, history or profile changed.",
            )
        if reply.left_behind:
            yield NoteRow(f"{owner}/left", GAP, f"Not sent to this provider: {'; '.join(reply.left_behind)}.")
        yield from self._content(content)
        is_last = following is None or (following.is_results and self._message(2) is None)
        if (notice := reply_notice(message)) and not (is_last and self._chat.notice == notice):
            yield NoteRow(f"{owner}/stop", 4, f"{notice.text} {notice.detail}".strip())
        copied = short_answer(message.text, is_final=content.is_answer) if reply.short else message.text
        yield self._footer(message, _facts(message), copied)

    def _footer(self, message: Message, facts: str, copied: str) -> FooterRow:
        siblings = tuple(self._chat.conversation.siblings(message.id))
        return FooterRow(f"m{message.id}/footer", 2, message, facts, copied, siblings, self._chat.is_running)

    def _content(self, content: _Content) -> Iterator[Row]:
        owner = content.owner
        style: Style = "reply" if content.is_sent else "aside"
        citations = Citations(content.blocks)
        for is_text, group in groupby(enumerate(content.blocks), lambda pair: pair[1].get("type") == "text"):
            run = list(group)
            if not is_text:
                for position, block in run:
                    yield from self._block(content, position, block)
            elif not content.is_short:
                # Citations split one sentence over several blocks.
                ended = [block for at, block in run if not (content.live and content.live.is_open(at))]
                # A mark after a block that still grows would make the whole text be cut up again each frame.
                text = citations.marked(ended) + blocks.text_of(block for _, block in run[len(ended) :])
                yield from self._text(f"{owner}/{run[0][0]}", text, "prose", style, GAP)
        if content.is_short and (text := blocks.text_of(content.blocks)).strip():
            yield from self._text(
                f"{owner}/short", short_answer(text, is_final=content.is_answer), "prose", style, GAP
            )
            yield from self._fold(f"{owner}/full", "Full reply", text)
        if not content.live and (sources := citations.listed()):
            yield from self._text(f"{owner}/sources", sources, "prose", "aside", GAP)

    def _block(self, content: _Content, position: int, block: Block) -> Iterator[Row]:
        key = f"{content.owner}/{position}"
        is_streaming = content.live is not None and content.live.is_open(position)
        if blocks.is_thinking(block):
            seconds = content.thinking_seconds.get(position)
            title = (
                "Thinking…"
                if is_streaming
                else f"Thought for {max(1, round(seconds))} s"
                if seconds
                else "Thought"
            )
            if blocks.is_unsigned_thinking(block) and not is_streaming:
                title += " · unsigned, so not sent back"
            hidden = "" if is_streaming else "The server did not show this thinking."
            yield from self._fold(key, title, str(block.get("thinking") or hidden))
            return
        if blocks.is_server_result(block) and self._has_call(content, block):
            return
        answers = (b for b in (*content.blocks, *content.server_results) if blocks.is_server_result(b))
        result = (
            next((b for b in answers if b.get("tool_use_id") == block.get("id")), None)
            if "id" in block
            else None
        )
        run = content.runs.get(position)
        status = "Writing arguments…" if is_streaming else "Waiting" if content.live else "Not run"
        if blocks.is_server_call(block) and not is_streaming:
            status = "Running on the server…" if content.live else "No result from the server"
        # Copies, as the view finds changes by comparing rows.
        row = CallRow(key, GAP, {**block}, content.fragments.get(position), status, copy.copy(run), result)
        row.is_cleared, row.can_branch = content.is_cleared, content.can_branch
        row.provider, row.result_provider = content.provider, content.result_provider or content.provider
        if content.imported:
            row.status = "No result after this reply"
            row.raw_block, row.raw_result = (
                source_block(content.imported, position),
                content.raw_results.get(position),
            )
        if run and run.pause:
            definition = self._chat.conversation.definition_seen(run)
            row.draft = self._panels.draft(run, self._chat.conversation)
            row.schema = definition and definition["input_schema"]
        yield row

    def _has_call(self, content: _Content, result: Block) -> bool:
        earlier = [block for m in (self._message(-1), self._message(-2)) if m for block in m.content]
        calls = filter(blocks.is_server_call, (*content.blocks, *earlier))
        return any(call.get("id") == result.get("tool_use_id") for call in calls)

    def _fold(self, key: str, title: str, text: str) -> Iterator[Row]:
        is_open = self._panels.is_open(key)
        yield FoldRow(key, 4, title, is_open)
        if is_open:
            yield from self._text(f"{key}/text", text, "prose", "aside", 2)

    def _text(self, key: str, text: str, kind: Kind, style: Style, gap: int) -> list[Row]:
        if (key, style) not in self._texts:
            self._texts[key, style] = TextRows(key, kind, style, gap)
        return self._texts[key, style].rows(text)


def _facts(message: Message) -> str:
    reply = message.reply
    assert reply
    facts = [SCRIPTED_MODEL.name if reply.model == SCRIPTED_MODEL.id else model_from_id(reply.model).name]
    if reply.usage.total_input:
        facts.append(f"{reply.usage.total_input:,} in")
    # The count of output comes at the end of a stream.
    if reply.usage.output and reply.stop_reason != STOPPED:
        facts.append(f"{reply.usage.output:,} out")
    if reply.usage.total_input and reply.cost is not None:
        facts.append(wording.money(reply.cost))
    if reply.seconds:
        facts.append(wording.duration(reply.seconds))
    if reply.stop_reason == "stop_sequence":
        facts.append("ended at a stop sequence")
    return " · ".join(filter(None, facts))
