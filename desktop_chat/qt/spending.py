"""Today's and this month's estimated spend, and their limits."""

from msgspec.structs import replace
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QWidget

from desktop_chat.conversation.wording import money
from desktop_chat.qt import controls
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.permission import spending
from desktop_chat.workspace.workspace import Workspace


def _limit_field(name: str, dollars: float) -> QLineEdit:
    field = QLineEdit(f"{dollars:.2f}" if dollars else "", placeholderText="No limit")
    field.setValidator(QRegularExpressionValidator(r"\d{0,7}([.,]\d{0,2})?", field))
    field.setAccessibleName(name)
    return field


class SpendingDialog(QDialog):
    def __init__(self, workspace: Workspace, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(parent)
        self._accounts = workspace.accounts
        spent, settings = spending(workspace.store), workspace.accounts.settings
        self.setWindowTitle("Spending")
        self.daily = _limit_field("Daily limit in US dollars", settings.daily_limit)
        self.monthly = _limit_field("Monthly limit in US dollars", settings.monthly_limit)
        grid = QGridLayout()
        grid.setHorizontalSpacing(24)
        for row, widgets in enumerate(
            (
                (
                    controls.label(),
                    controls.label("Spent", "muted"),
                    controls.label("Pause at, in $", "muted"),
                ),
                (controls.label("Today"), controls.label(money(spent.today), "title"), self.daily),
                (controls.label("This month"), controls.label(money(spent.month), "title"), self.monthly),
            )
        ):
            for column, widget in enumerate(widgets):
                grid.addWidget(widget, row, column)
        about = (
            "Estimates from list prices, for this computer's requests to models whose price is known. "
            "A limit pauses the next request, so the one that crosses it is still paid for."
        )
        save = controls.button("Save", lambda: tasks.start(self._save()), "primary")
        save.setDefault(True)
        buttons = controls.row(None, controls.button("Cancel", self.reject), save)
        note = controls.label(about, "muted", small=True, wrap=True)
        self.setLayout(controls.column(grid, note, buttons, margins=(20, 18, 20, 16), spacing=14))
        self.setMinimumWidth(420)

    async def _save(self) -> None:
        daily, monthly = (float("0" + field.text().replace(",", ".")) for field in (self.daily, self.monthly))
        await self._accounts.change_settings(
            lambda old: replace(old, daily_limit=daily, monthly_limit=monthly)
        )
        self.accept()
