"""The inside of a paused call's panel."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.wording import arguments_line
from desktop_chat.qt import controls, theme
from desktop_chat.qt.debug.drafts import Mode, PauseDraft
from desktop_chat.qt.debug.json_editor import GrowingEditor, Verdict
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.transcript.row_widget import RowHost
from desktop_chat.qt.viewer.payload import ContentPayload
from desktop_chat.qt.viewer.state import ViewerState
from desktop_chat.qt.viewer.viewer import Viewer


class PauseEditor(QWidget):
    def __init__(self, run: Run, draft: PauseDraft, schema: dict[str, Any] | None, host: RowHost) -> None:
        super().__init__()
        self._run, self._draft, self._schema, self._host = run, draft, schema, host
        self._is_before = run.outcome is None
        self._asks = run.pauses[-1].asks
        self._page: QWidget | None = None
        self.editor: GrowingEditor | None = None
        self._layout = controls.column()
        self.setLayout(self._layout)
        self._build()

    def _switch(self, mode: Mode) -> None:
        self._draft.mode = mode
        self._build()
        # The button that had the focus is gone.
        if self._page and (first := self.editor or self._page.findChild(QPushButton)):
            first.setFocus()

    def _build(self) -> None:
        if self._page:
            self._page.hide()
            self._page.deleteLater()
        self.editor = None
        pages = {
            "arguments": self._arguments,
            "output": self._output,
            "result": self._result,
            "reason": self._reason,
        }
        self._page = QWidget()
        self._page.setLayout(controls.column(*pages[self._draft.mode](), margins=(6, 4, 2, 2)))
        self._layout.addWidget(self._page)
        self._page.show()

    def _edit(self, name: str, **options: Any) -> GrowingEditor:
        texts, mode = self._draft.texts, self._draft.mode
        editor = self.editor = GrowingEditor(texts[mode], name, **options)
        editor.textChanged.connect(lambda: texts.update({mode: editor.toPlainText()}))
        return editor

    def _tick(self, text: str, field: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(getattr(self._draft, field))
        box.toggled.connect(partial(setattr, self._draft, field))
        return box

    def _go(self, text: str) -> list[QPushButton]:
        go = controls.button(text, partial(self._host.call_action.emit, "proceed", self._run), "primary")
        step = controls.button("Step", partial(self._host.call_action.emit, "step", self._run))
        go.setToolTip(f"{text} (F5)")
        step.setToolTip("Go on to the next stop (F10)")
        return [go, step]

    def _allow(self) -> list[QPushButton]:
        verbs = {"Allow in this conversation": "allow-here", "Always allow": "allow-always"}
        return [
            controls.button(text, partial(self._host.call_action.emit, verb, self._run))
            for text, verb in verbs.items()
        ]

    def _leave(self) -> QPushButton:
        if self._run.left_head:
            return controls.button("Cancel", partial(self._host.call_action.emit, "cancel-edit", self._run))
        return controls.button("Deny…", partial(self._switch, "reason"))

    def _back(self) -> QPushButton:
        return controls.button("Back", partial(self._switch, "arguments" if self._is_before else "output"))

    def _arguments(self) -> list[controls.Item]:
        editor, verdict, go = (
            self._edit("Arguments", is_json=True),
            Verdict(self._host.tasks),
            self._go("Run once" if self._asks == "approval" else "Run"),
        )
        verdict.setFont(theme.small_font())
        reports = self._tick("Tell the model what was really run", "reports_edit")

        def follow() -> None:
            is_edited = self._draft.is_edited or self._run.has_edited_arguments
            is_readable = verdict.check(editor.toPlainText(), self._schema)
            reports.setVisible(is_edited)
            for button in go:
                button.setEnabled(is_readable or not self._draft.is_edited)

        reports.setParent(self._page)
        editor.textChanged.connect(follow)
        supply = controls.button("Supply result…", partial(self._switch, "result"))
        allow = self._allow() if self._asks == "approval" else []
        go += allow
        follow()
        return [
            editor,
            verdict,
            reports,
            Flow(*go[:2], supply, self._leave()),
            *([Flow(*allow)] if allow else []),
        ]

    def _output(self) -> list[controls.Item]:
        viewer = Viewer(ContentPayload(self._run.content, self._run.content), ViewerState(), self._host.tasks)
        edit = controls.button("Edit result…", partial(self._switch, "result"))
        return [viewer, Flow(*self._go("Send"), edit, self._leave())]

    def _result(self) -> list[controls.Item]:
        editor = self._edit("Result")
        editor.setPlaceholderText("What the model gets in place of running the tool" * self._is_before)
        leave = self._leave() if self._run.left_head and not self._is_before else self._back()
        asked = [controls.label(arguments_line(self._run.arguments, 2000), wrap=True)] * self._is_before
        return [
            *asked,
            editor,
            Flow(*self._go("Send"), leave, self._tick("Send as an error", "is_error")),
        ]

    def _reason(self) -> list[controls.Item]:
        editor = self._edit("Reason", lines=(1, 6))
        editor.setPlaceholderText("Tell the model why, if you like")
        return [editor, controls.row(self._go("Deny")[0], self._back(), None)]
