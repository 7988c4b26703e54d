"""The conversation's breakpoints and stubs, in view for as long as there are any."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame

from desktop_chat.conversation.breakpoints import Breakpoint, Stub
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.zoom import scaled


class RulesBar(QFrame):
    removed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("rules")
        self._rules: tuple[Breakpoint | Stub, ...] = ()
        self._chips: list[QFrame] = []
        # Onto further lines, so that no rule is ever out of sight.
        self._flow = Flow(spacing=6)
        self.setLayout(controls.column(self._flow, margins=(20, 6, 20, 6)))
        self.hide()

    def show_rules(self, rules: tuple[Breakpoint | Stub, ...]) -> None:
        if rules == self._rules:
            return
        for chip in self._chips:
            self._flow.removeWidget(chip)
            chip.hide()
            chip.deleteLater()
        self._rules, self._chips = rules, [self._chip(rule) for rule in rules]
        self.setVisible(bool(rules))

    def _chip(self, rule: Breakpoint | Stub) -> QFrame:
        chip = controls.frame("chip")
        remove = controls.flat_button(f"Remove: {rule}", lambda: self.removed.emit(rule), icon="close")
        remove.setToolTip("Remove")
        remove.setIconSize(QSize(scaled(11), scaled(11)))
        chip.setLayout(
            controls.row(
                controls.label(one_line(str(rule), 60), small=True), remove, margins=(9, 1, 3, 1), spacing=2
            )
        )
        self._flow.addWidget(chip)
        return chip
