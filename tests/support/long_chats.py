"""Stores long conversations quickly, through the same journal that a turn uses."""

import random
import time

from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.messages import Reply, Usage
from desktop_chat.conversation.options import Setup

WORDS = ("the", "of", "tool", "call", "result", "model", "window", "stream", "request", "table", "river")


def sentence(rng, words):
    return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."


async def store_long_chat(workspace, messages, *, seed=1, result=None, sentence=sentence):
    """Rounds of question, call, result and answer. Returns the conversation's id."""
    rng = random.Random(seed)
    chat = workspace.new_chat()
    journal = chat.journal
    chat.conversation.summary.title = f"{messages} messages"
    journal.records.save_new(chat.conversation)
    chat.custody.is_saved = True
    journal.records.save_setup(setup := Setup("", []))

    def reply(content, stop_reason):
        now, model, usage = time.time(), chat.options.model, Usage(1200, 90)
        attempt = journal.begin_attempt(
            parent=chat.conversation.head, provider="anthropic", model=model, setup=setup.digest
        )
        attempt.first_event, attempt.ended, attempt.usage, attempt.reply = (
            now,
            now + 1.5,
            usage,
            chat.conversation.next_id,
        )
        attempt.starts_turn = stop_reason == "tool_use"
        journal.save_attempt(attempt)
        facts = Reply(attempt=attempt.id, model=model, stop_reason=stop_reason, usage=usage, seconds=1.5)
        journal.add_message(role="assistant", content=content, reply=facts)

    for n in range(messages // 4):
        journal.add_message(role="user", content=[text_block(f"Question {n}: {sentence(rng, 12)}")])
        arguments = {"search_term": sentence(rng, 3)}
        reply(
            [{"type": "tool_use", "id": f"toolu_{n:06}", "name": "get_article", "input": arguments}],
            "tool_use",
        )
        (run,) = journal.open_runs()
        run.arguments, run.started, run.ended = arguments, n, n + 0.4
        journal.finish_run(run, "ok", result or sentence(rng, rng.randint(200, 600)))
        journal.add_results_if_complete()
        items = "".join(f"\n- {sentence(rng, 8)}" for _ in range(2))
        body = f"Answer {n}: **{sentence(rng, 5)}** {sentence(rng, 50)}\n{items}"
        reply([text_block(body)], "end_turn")
    await journal.commit()
    return chat.id
