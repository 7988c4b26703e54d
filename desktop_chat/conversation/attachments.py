"""Files that go with a message, and how many of them a request can carry."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from desktop_chat.conversation import wording
from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.messages import BEDROCK, Label, Message
from desktop_chat.conversation.options import Model
from desktop_chat.conversation.tokens import estimate

MAX_TOTAL_BYTES = 22_000_000
"""As base64 this leaves 2 of a request's 32 MB for everything else."""
MAX_IMAGES = 20
MAX_CONVERSE_DOCUMENTS = 5
MAX_CONVERSE_DOCUMENT_BYTES = 4_500_000


class Attachment(Struct, frozen=True):
    label: Label
    block: Block

    @property
    def is_image(self) -> bool:
        return self.block.get("type") == "image"

    @property
    def is_well_formed(self) -> bool:
        match self.block:
            case {
                "type": "image" | "document",
                "source": {"type": str(), "media_type": str(), "data": str()},
            }:
                return self.label.thumbnail.isascii()
        return False

    @property
    def text(self) -> str | None:
        """None for an image or a PDF."""
        source = self.block["source"]
        return str(source["data"]) if source["type"] == "text" else None


class Unsent(Struct, frozen=True):
    text: str
    attachments: list[Attachment] = []
    behind: int = 0
    """The prompt whose answer it waits for. After any other it goes out only if the user says so."""


class Rewrite(Struct, frozen=True):
    """An earlier message, as far as it has been edited."""

    message: int
    text: str


def attachments_of(message: Message) -> list[Attachment]:
    return list(map(Attachment, message.labels, message.content, strict=False))


def refusal(new: Sequence[Attachment], earlier: Iterable[Label], model: Model, provider: str) -> str | None:
    """Why a message with these attachments could not be sent after those earlier ones."""
    images, documents = [a for a in new if a.is_image], [a for a in new if not a.is_image]
    if len(images) > MAX_IMAGES:
        return f"A message can have at most {MAX_IMAGES} images."
    if provider == BEDROCK and len(documents) > MAX_CONVERSE_DOCUMENTS:
        return f"Bedrock takes at most {MAX_CONVERSE_DOCUMENTS} documents in a message."
    for document in documents:
        name, written = document.label.name, wording.size(document.label.size)
        if provider == BEDROCK and document.label.size > MAX_CONVERSE_DOCUMENT_BYTES:
            return f"{name} has {written}. Bedrock's limit is {wording.size(MAX_CONVERSE_DOCUMENT_BYTES)}."
    labels = [*(a.label for a in new), *earlier]
    if (size := sum(label.size for label in labels)) > MAX_TOTAL_BYTES:
        return (
            f"This conversation's attachments would come to {wording.size(size)}. "
            f"A request can carry {wording.size(MAX_TOTAL_BYTES)}."
        )
    most_pages = 600 if (model.context_window or 0) > 200_000 else 100
    if (pages := sum(label.pages for label in labels)) > most_pages:
        return f"This conversation's PDFs would have {pages:,} pages. {model.name} reads up to {most_pages}."
    tokens = sum(estimate(document.text or "") for document in documents)
    if model.context_window and tokens > model.context_window:
        return (
            f"The attached text is about {wording.tokens(tokens)} tokens long. "
            f"{model.name} reads up to {wording.tokens(model.context_window)}."
        )
    return None
