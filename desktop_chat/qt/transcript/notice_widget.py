"""A failure or a halt, in place, with the buttons that mend it."""

import math
import time
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from desktop_chat.conversation.notices import Remedy
from desktop_chat.qt import controls
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.transcript.row_widget import BoxedRow, RowHost
from desktop_chat.qt.transcript.rows import NoticeRow

LABELS = {
    Remedy.RETRY: "Retry",
    Remedy.CONTINUE: "Continue",
    Remedy.SETTINGS: "Open Settings",
    Remedy.BILLING: "Add credit",
    Remedy.OPTIONS: "Change options",
    Remedy.CHOOSE_MODEL: "Choose another model",
    Remedy.USE_AUTO: "Retry with auto",
    Remedy.RAISE_LIMIT: "Retry with a higher limit",
    Remedy.SHRINK: "Retry with less history",
    Remedy.DROP_THINKING: "Retry without earlier thinking",
    Remedy.REPAIR: "Repair on a branch",
    Remedy.PROBLEMS: "Show the problem",
    Remedy.OVERSPEND: "Finish this turn anyway",
    Remedy.LIMITS: "Change the limit",
    Remedy.ALLOW_FETCH: "Allow in this conversation",
    Remedy.DROP_FETCH: "Go on without web fetch",
    Remedy.EDIT: "Edit message",
    Remedy.GO_BACK: "Back to the earlier reply",
}


class NoticeWidget(BoxedRow[NoticeRow]):
    def __init__(self, row: NoticeRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        notice = row.notice
        is_error = notice.is_error and row.retry_at is None
        content = controls.column(controls.label(notice.text, wrap=True), margins=(14, 10, 14, 12), spacing=4)
        if notice.detail:
            content.addWidget(controls.label(notice.detail, "muted", small=True, wrap=True))
        actions = self._remedies() if row.retry_at is None else self._countdown(row.retry_at)
        if actions:
            content.addLayout(controls.column(Flow(*actions), margins=(0, 4, 0, 0)))
        card = controls.frame("notice")
        card.setProperty("tone", "error" if is_error else "")
        card.setLayout(content)
        self.setLayout(controls.column(card))

    def _remedies(self) -> list[QWidget]:
        return [
            controls.button(
                LABELS[remedy], partial(self.host.remedy_chosen.emit, remedy), "" if index else "primary"
            )
            for index, remedy in enumerate(self.row.notice.remedies)
        ]

    def _countdown(self, until: float) -> list[QWidget]:
        text = controls.label("", "warning")

        def tick() -> None:
            text.setText(f"{self.row.retry_label} in {max(0, math.ceil(until - time.time()))} s")

        timer = QTimer(self, interval=200)
        timer.timeout.connect(tick)
        timer.start()
        tick()
        return [controls.button("Stop", self.host.stop_requested.emit), text]
