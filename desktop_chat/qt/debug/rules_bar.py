"""The conversation's breakpoints and stubs, in view for as long as there are any."""

from PySide6.QtCore import QPoint, QRect, QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from desktop_chat.conversation.breakpoints import Breakpoint, Stub
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls

MARGIN, SPACING = 20, 6


class RulesBar(QFrame):
    removed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("rules")
        self._rules: tuple[Breakpoint | Stub, ...] = ()
        self._chips: list[QFrame] = []
        self.hide()

    def show_rules(self, rules: tuple[Breakpoint | Stub, ...]) -> None:
        if rules == self._rules:
            return
        for chip in self._chips:
            chip.hide()
            chip.deleteLater()
        self._rules, self._chips = rules, [self._chip(rule) for rule in rules]
        self.setVisible(bool(rules))
        self._flow()

    def _chip(self, rule: Breakpoint | Stub) -> QFrame:
        chip = controls.frame("chip")
        remove = controls.flat_button(f"Remove: {rule}", lambda: self.removed.emit(rule), icon="close")
        remove.setToolTip("Remove")
        remove.setIconSize(QSize(11, 11))
        chip.setLayout(
            controls.row(
                controls.label(one_line(str(rule), 60), small=True), remove, margins=(9, 1, 3, 1), spacing=2
            )
        )
        chip.setParent(self)
        chip.show()
        return chip

    def _flow(self) -> None:
        """Onto further lines, so that no rule is ever out of sight."""
        corner, bottom = QPoint(MARGIN, SPACING), 0
        for chip in self._chips:
            size = chip.sizeHint()
            if corner.x() > MARGIN and corner.x() + size.width() > self.width() - MARGIN:
                corner = QPoint(MARGIN, bottom)
            chip.setGeometry(QRect(corner, size))
            corner, bottom = corner + QPoint(size.width() + SPACING, 0), corner.y() + size.height() + SPACING
        self.setFixedHeight(bottom + 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._flow()
