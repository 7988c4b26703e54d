"""A form built from a tool's schema. A field that is left empty is left out."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt import controls
from desktop_chat.qt.settings.fields import offer


def _rule(schema: Any, root: dict[str, Any]) -> dict[str, Any]:
    """Looks through a reference, and through "this or null"."""
    rule = schema if isinstance(schema, dict) else {}
    if isinstance(reference := rule.get("$ref"), str):
        target = (root.get("$defs") or root.get("definitions") or {}).get(reference.rpartition("/")[2])
        return {**(target if isinstance(target, dict) else {}), **rule}
    kinds = [part for part in rule.get("anyOf", []) if part != {"type": "null"}]
    return {**_rule(kinds[0], root), **rule} if len(kinds) == 1 else rule


def _json(value: Any) -> str:
    return jsontext.to_wire(value).decode()


def _is_text(rule: dict[str, Any]) -> bool:
    return rule.get("type") in ("string", ["string", "null"])


class SchemaForm(QWidget):
    changed = Signal()
    submitted = Signal()

    def __init__(self, schema: dict[str, Any]) -> None:
        super().__init__()
        self.fields: dict[str, QComboBox | QLineEdit] = {}
        self._rules = {name: _rule(part, schema) for name, part in schema.get("properties", {}).items()}
        self._others: dict[str, Any] = {}
        items: list[controls.Item] = (
            [] if self._rules else [controls.label("It takes no arguments.", "muted")]
        )
        for name, rule in self._rules.items():
            field = self.fields[name] = self._field(rule)
            field.setAccessibleName(name)
            caption = controls.label(name + " (required)" * (name in schema.get("required", [])))
            hint = one_line(str(rule.get("description", "")), 300)
            items.append(
                controls.column(
                    caption,
                    field,
                    *[controls.label(hint, "muted", small=True, wrap=True)] * bool(hint),
                    spacing=3,
                )
            )
        self.setLayout(controls.column(*items, None, spacing=10))

    def _field(self, rule: dict[str, Any]) -> QComboBox | QLineEdit:
        if choices := rule.get("enum") or ([True, False] if rule.get("type") == "boolean" else None):
            box = QComboBox()
            offer(
                box,
                {"": ""}
                | {_json(choice): choice if isinstance(choice, str) else _json(choice) for choice in choices},
                "",
            )
            box.activated.connect(self.changed)
            return box
        kind = "" if _is_text(rule) else f"{rule.get('type', 'any')}, as JSON"
        line = QLineEdit(
            placeholderText=f"Default: {_json(rule['default'])}" if "default" in rule else kind,
            maxLength=1 << 24,
        )
        line.textEdited.connect(self.changed)
        line.returnPressed.connect(self.submitted)
        return line

    def arguments(self) -> dict[str, Any]:
        """What is not JSON stays a string, for the schema to judge."""
        values: dict[str, Any] = {}
        for name, field in self.fields.items():
            is_line = isinstance(field, QLineEdit)
            text = field.text() if isinstance(field, QLineEdit) else field.currentData()
            try:
                values |= (
                    {name: text if is_line and _is_text(self._rules[name]) else jsontext.parse(text)}
                    if text
                    else {}
                )
            except ValueError:
                values[name] = text
        return values | self._others

    def set_arguments(self, arguments: dict[str, Any]) -> None:
        self._others = {name: value for name, value in arguments.items() if name not in self.fields}
        for name, field in self.fields.items():
            value = arguments.get(name)
            text = "" if name not in arguments else _json(value)
            if isinstance(field, QComboBox):
                field.setCurrentIndex(max(0, field.findData(text)))
            else:
                field.setText(value if isinstance(value, str) and _is_text(self._rules[name]) else text)
