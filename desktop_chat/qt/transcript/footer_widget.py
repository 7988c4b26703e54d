"""The line under a message: its facts, and what can be done with it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import controls, theme
from desktop_chat.qt.transcript.row_widget import BoxedRow, RowHost
from desktop_chat.qt.transcript.rows import FooterRow


def _attempt(row: FooterRow) -> int:
    return row.message.reply.attempt if row.message.reply else 0


def _shape(row: FooterRow) -> object:
    """All that decides which parts a footer has."""
    return row.message.is_prompt, row.message.role, len(row.siblings) > 1 and (row.message.id, row.siblings)


class FooterWidget(BoxedRow[FooterRow]):
    def __init__(self, row: FooterRow, host: RowHost, parent: QWidget) -> None:
        super().__init__(row, host, parent)
        self._facts = controls.ElidedLabel("muted")
        self._facts.setFont(theme.small_font())
        self._facts.setContentsMargins(0, 0, 6, 0)
        self._copy = controls.copy_button(lambda: self.row.copied, "Copy message", icon="copy")
        self._inspect = controls.flat_button(
            "Inspect the request",
            lambda: host.inspect_requested.emit(("request", _attempt(self.row))),
            icon="inspect",
        )
        self._changers: list[QWidget] = []
        if row.message.is_prompt:
            self._changers.append(
                controls.flat_button(
                    "Edit on a new branch", lambda: host.edit_requested.emit(self.row.message.id), icon="edit"
                )
            )
        elif row.message.role == "assistant":
            self._changers.append(
                controls.flat_button(
                    "Retry on a new branch",
                    lambda: host.retry_requested.emit(self.row.message.id),
                    icon="retry",
                )
            )
        if len(row.siblings) > 1:
            self._changers.append(self._switcher())
        items = [self._facts, self._copy, self._inspect, *self._changers]
        self.setLayout(
            controls.row(*([None, *items] if row.message.is_prompt else [*items, None]), spacing=0)
        )
        self._show(row)

    @property
    def is_reusable(self) -> bool:
        return len(self.row.siblings) <= 1 and not controls.is_confirming(self._copy)

    def update_to(self, row: FooterRow) -> bool:
        if row != self.row:
            if _shape(row) != _shape(self.row):
                return False
            self._show(row)
        return True

    def _show(self, row: FooterRow) -> None:
        self.row = row
        self._facts.setText(well_formed(row.facts))
        self._copy.setVisible(bool(row.copied.strip()))
        self._inspect.setVisible(bool(_attempt(row)))
        for widget in self._changers:
            widget.setEnabled(not row.is_locked)
        self.forget_height()

    def _switcher(self) -> QWidget:
        siblings = self.row.siblings
        index = siblings.index(self.row.message.id)
        earlier = controls.flat_button(
            "Previous branch", lambda: self.host.branch_chosen.emit(siblings[index - 1]), icon="left"
        )
        later = controls.flat_button(
            "Next branch", lambda: self.host.branch_chosen.emit(siblings[index + 1]), icon="right"
        )
        earlier.setEnabled(index > 0)
        later.setEnabled(index + 1 < len(siblings))
        compare = controls.flat_button(
            "Compare", partial(self.host.compare_requested.emit, siblings[index - 1 if index else 1])
        )
        switcher = QWidget()
        switcher.setLayout(
            controls.row(
                earlier,
                controls.label(f"{index + 1} / {len(siblings)}", "muted", small=True),
                later,
                compare,
                spacing=0,
            )
        )
        return switcher
