"""Small widgets made the same way everywhere. None of them interprets its text as HTML."""

from collections.abc import Callable
from html import escape
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QFont, QGuiApplication, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QDialog,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.qt import theme
from desktop_chat.qt.keyboard import PushButton, ToolButton
from desktop_chat.qt.lettering import draw_line
from desktop_chat.qt.zoom import scaled

Margins = tuple[int, int, int, int]
Item = QWidget | QLayout | None
"""None stretches."""

OPENABLE_SCHEMES = ("http", "https", "mailto")
WINDOW_FRAME = QSize(16, 40)
COPIED = "Copied"


def _filled[Box: QBoxLayout](box: Box, items: tuple[Item, ...], margins: Margins, spacing: int) -> Box:
    box.setContentsMargins(*margins)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def row(*items: Item, margins: Margins = (0, 0, 0, 0), spacing: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: Item, margins: Margins = (0, 0, 0, 0), spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def label(text: str = "", tone: str = "", *, small: bool = False, wrap: bool = False) -> QLabel:
    widget = QLabel(well_formed(text))
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("tone", tone)
    if small:
        widget.setFont(theme.small_font())
    if wrap:
        widget.setWordWrap(True)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        widget.setMinimumWidth(1)
    return widget


def frame(name: str) -> QFrame:
    """A box that the style sheet knows by this name."""
    widget = QFrame()
    widget.setObjectName(name)
    return widget


def placeholder(view: QAbstractItemView, text: str = "") -> QLabel:
    """Words in the middle of a list, to show while it is empty."""
    words = label(text, "muted", wrap=True)
    words.setAlignment(Qt.AlignmentFlag.AlignCenter)
    view.viewport().setLayout(column(words, margins=(16, 0, 16, 0)))
    return words


def filling(widget: QWidget, least: int) -> QWidget:
    """Gives it the height that is left over. Its usual wish for more would make the page around it scroll."""
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
    widget.setMinimumHeight(scaled(least))
    box = holder(column(widget))
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    return box


def restyle(widget: QWidget, name: str, value: str) -> None:
    """Sets a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class ElidedLabel(QLabel):
    """One line that shortens itself rather than widen the window."""

    def __init__(self, tone: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area, metrics = self.contentsRect(), self.fontMetrics()
        baseline = area.y() + (area.height() - metrics.height() + 1) // 2 + metrics.ascent()
        with QPainter(self) as painter:
            # The label's width comes from a measure that rounds differently.
            draw_line(painter, self.text(), QFont(self.font()), area.x(), baseline, area.width() + 1)


def button(text: str, action: Callable[[], object] | None = None, kind: str = "") -> QPushButton:
    widget = PushButton(text)
    widget.setProperty("kind", kind)
    widget.setAutoDefault(False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def flat_button(text: str, action: Callable[[], object], *, icon: str = "", kind: str = "") -> QToolButton:
    """With an icon, the text is its tooltip and accessible name."""
    widget = ToolButton()
    widget.setText(text)
    widget.setProperty("kind", kind)
    widget.setFont(theme.small_font())
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    if icon:
        theme.set_icon(widget, icon)
        widget.setIconSize(QSize(scaled(15), scaled(15)))
        widget.setToolTip(text)
    widget.clicked.connect(lambda: action())
    return widget


def copy_button(text: Callable[[], str], name: str = "Copy", *, icon: str = "") -> QToolButton:
    def show(caption: str, picture: str) -> None:
        widget.setText(caption)
        if icon:
            theme.set_icon(widget, picture)

    def copy_and_confirm() -> None:
        copy(text())
        show(COPIED, "check")
        QTimer.singleShot(1200, widget, lambda: show(name, icon))

    widget = flat_button(name, copy_and_confirm, icon=icon)
    return widget


def is_confirming(copy_button: QToolButton) -> bool:
    return copy_button.text() == COPIED


def add_action(
    menu: QMenu, text: str, action: Callable[[], object], *, checked: bool | None = None, enabled: bool = True
) -> QAction:
    item = menu.addAction(text)
    item.setEnabled(enabled)
    item.setCheckable(checked is not None)
    item.setChecked(bool(checked))
    item.triggered.connect(lambda: action())
    return item


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def size_dialog(dialog: QDialog, width: int, height: int) -> None:
    """Takes the size at 100% zoom, and keeps it within the screen."""
    room = dialog.screen().availableSize() - WINDOW_FRAME
    dialog.resize(QSize(scaled(width), scaled(height)).boundedTo(room))


def open_dialog(dialog: QDialog) -> None:
    """Never `exec`, for the same reason as with menus."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def choose_file(
    parent: QWidget, title: str, kinds: str, then: Callable[[Path], object], folder: Path | None = None
) -> None:
    dialog = QFileDialog(parent, title, str(folder or ""), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    # A virtual environment's python is a link, and only works under its own name.
    dialog.setOption(QFileDialog.Option.DontResolveSymlinks)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    open_dialog(dialog)


def choose_target(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object], kinds: str = ""
) -> None:
    """Asks where to save a file."""
    dialog = QFileDialog(parent, title, str(Path.home() / name), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    open_dialog(dialog)


def popup_menu(parent: QWidget) -> QMenu:
    """Show it with `popup`. A nested event loop, as in `exec`, can kill running tasks."""
    menu = QMenu(parent)
    menu.aboutToHide.connect(menu.deleteLater)
    return menu


def literal(text: str) -> str:
    """For a button or menu item, where & marks a shortcut."""
    return well_formed(text).replace("&", "&&")


def plain_tooltip(text: str) -> str:
    return f"<span style='white-space: pre-wrap'>{escape(well_formed(text))}</span>" if text else ""


def utf16_length(text: str) -> int:
    """Qt counts positions in these units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def typed_text(event: QKeyEvent) -> str:
    """The character that a key would write, if it is no command."""
    commands = (
        Qt.KeyboardModifier.ControlModifier
        | Qt.KeyboardModifier.MetaModifier
        | Qt.KeyboardModifier.AltModifier
    )
    return event.text().strip() if event.text().isprintable() and not event.modifiers() & commands else ""


def copy(text: str) -> None:
    QGuiApplication.clipboard().setText(well_formed(text))


def open_own_file(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def open_link(address: str) -> None:
    url = QUrl(address)
    if url.scheme() in OPENABLE_SCHEMES:
        QDesktopServices.openUrl(url)
