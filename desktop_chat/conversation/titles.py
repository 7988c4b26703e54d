"""A conversation's title, from its first message alone."""

import re

from desktop_chat.conversation.jsontext import well_formed

LONGEST = 70
_CODE = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_MARKUP = re.compile(
    r"^\s*(?:#+|>|[-*+])\s+|(?<!\w)\*\*(?=\w.*\*\*)|(?<=\S)\*\*(?!\w)|`|https?://(?:www\.)?", re.MULTILINE
)
_COURTESY = re.compile(
    r"^(?:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))(?: there)?"
    r"(?:,? claude\b[,.!:]?|[,.!:])\s+(?=\w)"
    r"|(?:claude|ok|okay|so|thanks|quick question)[,.!:]\s+"
    r"|(?:please|(?:can|could|would|will) you|i(?:'d| would) like you to|i (?:need|want) you to),?\s+)+",
    re.IGNORECASE,
)
# Not after an initial, or an abbreviation such as "Dr." or "vs.".
_SENTENCE_END = re.compile(r"(?<=[?!。？！])\s*(?<=[\s。？！])|(?<=\w{4}\.)\s+|\n\s*")


def title_for(text: str, attachment_names: list[str]) -> str:
    """The first question or else the first sentence, without greetings and markup."""
    start = text.strip()[:2000]
    prose = _MARKUP.sub("", _CODE.sub("", start)).strip() or start.strip("`")
    request = _COURTESY.sub("", prose) or prose
    sentences = [" ".join(part.split()) for part in _SENTENCE_END.split(request) if part.strip()]
    questions = (sentence for sentence in sentences[1:3] if sentence.endswith(("?", "？")))
    title = sentences[0] if sentences else ""
    if len(title) < 20 and not title.endswith(("?", "？")):
        title = next(questions, " ".join(sentences[:2]))
    if request != prose:
        title = title[:1].upper() + title[1:] if title.partition(" ")[0].isalpha() else title
    names = ", ".join(attachment_names)
    # "Summarise this" says little by itself.
    title = f"{title.rstrip('.:')} · {names}" if names and 0 < len(title) < 30 else title or names
    return well_formed(_shortened(title.rstrip(".:。") or title))


def _shortened(title: str) -> str:
    if len(title) <= LONGEST:
        return title or "Untitled"
    cut = title[:LONGEST].rpartition(" ")[0]
    return (cut if len(cut) > LONGEST // 2 else title[: LONGEST - 1]).rstrip(",;:") + "…"
