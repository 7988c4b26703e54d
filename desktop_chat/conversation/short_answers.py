"""Short answers: the question goes out in tags, and only the tagged answer is shown."""

_OPEN, _CLOSE = "<answer>", "</answer>"


def wrap_question(text: str) -> str:
    question = text.replace("</question>", "&lt;/question&gt;")
    return (
        f"<question>{question}</question>\n\n"
        f"Use tools if you need them. Then give the shortest possible answer inside {_OPEN} tags."
    )


def short_answer(text: str, *, is_final: bool) -> str:
    """The tagged part of a reply so far. With no tag, a turn's final reply is its own answer."""
    # The last tag counts, as a model may mention the tag before it uses it.
    _, opened, answer = text.rpartition(_OPEN)
    if not opened:
        return text.replace(_CLOSE, "").strip() if is_final else ""
    answer, closed, _ = answer.partition(_CLOSE)
    if not closed:
        start = answer.rfind("<")
        if start >= 0 and _CLOSE.startswith(answer[start:]):
            answer = answer[:start]
    return answer.strip()
