"""Form parts that the dialogs share."""

from collections.abc import Mapping

from PySide6.QtWidgets import QComboBox, QFormLayout, QLayout, QWidget

from desktop_chat.conversation.options import Model
from desktop_chat.qt import controls
from desktop_chat.qt.scroll_page import ScrollPage


class ModelField(QComboBox):
    """A model from the server's list, or any id that is typed."""

    def __init__(self) -> None:
        super().__init__(editable=True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setCompleter(None)  # type: ignore[arg-type]

    def offer(self, models: list[Model], current: str) -> None:
        self.clear()
        self.addItems([model.id for model in models])
        self.setEditText(current or (models[0].id if models else ""))

    @property
    def model_id(self) -> str:
        return self.currentText().strip()


def offer(box: QComboBox, choices: Mapping[str, str], current: str) -> None:
    """`choices` maps each value to its name."""
    box.clear()
    for value, name in choices.items():
        box.addItem(name, value)
    box.setCurrentIndex(max(0, box.findData(current)))
    box.setEnabled(len(choices) > 1)


def dialog_layout(name: str, content: QLayout, buttons: QLayout) -> QLayout:
    """The content scrolls when the screen is small or the zoom is high. The buttons stay in view."""
    page = controls.holder(controls.column(content, margins=(20, 20, 20, 4)))
    layout = controls.column(
        ScrollPage(name, page), controls.row(buttons, margins=(20, 0, 20, 16)), spacing=12
    )
    layout.setStretch(0, 1)
    return layout


class Form(QFormLayout):
    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(14)
        self.setVerticalSpacing(9)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, name: str, field: QWidget | QLayout) -> None:
        caption = controls.label(name, "muted")
        if isinstance(field, QWidget) and name:
            caption.setBuddy(field)
            field.setAccessibleName(name)
        if isinstance(field, QComboBox):
            # Or its longest choice would set the least width of the form.
            field.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.addRow(caption, field)

    def add_help(self, text: str) -> None:
        self.add("", controls.label(text, "muted", small=True, wrap=True))
