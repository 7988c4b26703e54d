"""Why a file cannot be read."""

from desktop_chat.conversation.jsontext import MAX_NESTING

TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"


class UnreadableLog(Exception):
    """The message gives the file's name, the cause and the position."""


class Fault(Exception):
    """A cause and its position, from a reader that does not know the file's name."""


class TextFault(Fault):
    def __init__(self, cause: str, text: str, offset: int) -> None:
        line = text.count("\n", 0, offset) + 1
        column = offset - text.rfind("\n", 0, offset)
        super().__init__(f"{cause} (line {line}, column {column})")
        self.offset = offset
