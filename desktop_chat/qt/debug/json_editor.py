"""A text box that never rewrites what is typed, and a verdict to show beside it."""

import asyncio
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.stream import problem_with_arguments
from desktop_chat.qt import controls
from desktop_chat.qt.fitted_editor import FittedEditor
from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.viewer.text_pages import MAX_COLOURED_CHARACTERS, JsonColours
from desktop_chat.tools.checking import schema_problems


class GrowingEditor(FittedEditor):
    def __init__(
        self, text: str, name: str, *, is_json: bool = False, lines: tuple[int, int] = (3, 14)
    ) -> None:
        super().__init__(text, name, lines=lines, padding=22)
        if is_json:
            self.setProperty("face", "code")
        if is_json and len(text) < MAX_COLOURED_CHARACTERS:
            JsonColours(self.document())


class Verdict(QLabel):
    """Whether arguments match a schema."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._checking: list[asyncio.Task[None]] = []
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        checking = self._checking
        self.destroyed.connect(lambda: [task.cancel() for task in checking])

    def check(self, text: str, schema: dict[str, Any] | None) -> bool:
        """Returns whether the text is a JSON object. The schema's verdict follows in a moment."""
        while self._checking:
            self._checking.pop().cancel()
        if problem := problem_with_arguments(text):
            self._say(f"✕ Not readable: {problem}", "error")
        elif schema is None:
            self._say("The model was not given this tool, so there is no schema.", "warning")
        else:
            self._checking.append(self._tasks.start(self._check(schema, jsontext.parse(text))))
        return problem is None

    async def _check(self, schema: dict[str, Any], arguments: Any) -> None:
        problems = await schema_problems(schema, arguments)
        self._say(
            "\n".join(f"✕ {problem}" for problem in problems) or "✓ Matches the schema",
            "error" if problems else "good",
        )

    def _say(self, text: str, tone: str) -> None:
        self.setText(jsontext.well_formed(text))
        controls.restyle(self, "tone", tone)
