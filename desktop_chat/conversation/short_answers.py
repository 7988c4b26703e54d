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
    answer = _tagged(text).strip()
    return text.replace(_OPEN, "").replace(_CLOSE, "").strip() if is_final and not answer else answer


def _tagged(text: str) -> str:
    # The last closed pair counts, as a model may mention the tag before or after it uses it.
    _, *candidates = text.split(_OPEN)
    if closed := [candidate for candidate in candidates if _CLOSE in candidate]:
        return closed[-1].partition(_CLOSE)[0]
    answer = candidates[-1] if candidates else ""
    before, bracket, after = answer.rpartition("<")
    return before if bracket and _CLOSE.startswith(bracket + after) else answer
