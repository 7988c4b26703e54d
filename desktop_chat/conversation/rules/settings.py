"""Rules for a request's fields other than its messages and tools."""

import re
from typing import Any

from desktop_chat.conversation.options import DEFAULT_MODEL, Options, model_from_id
from desktop_chat.conversation.rules import faults
from desktop_chat.conversation.rules.report import Report
from desktop_chat.conversation.rules.spelling import Json
from desktop_chat.conversation.rules.values import as_text, has_type

_SECTIONS = ("inferenceConfig", "toolConfig", "additionalModelRequestFields", "outputConfig", "output_config")
_TYPES: dict[str, type] = {
    "model": str,
    "tools": list,
    "max_tokens": int,
    "stop_sequences": list,
    "temperature": float,
    "top_p": float,
    "top_k": int,
    "thinking": dict,
    "effort": str,
}
_RETIRED = re.compile(r"claude-(instant|v?[123]\b|(opus|sonnet)-4(-[01])?(?!-\d\b)\b|sonnet-4-5)")
_TAKES_FORCED_CHOICE = re.compile(r"claude-(3|[a-z]+-4)")
_SMALLEST_BUDGET = 1024


class Settings:
    """A request's settings by Anthropic's names, wherever the source put them."""

    def __init__(self, body: Json, report: Report) -> None:
        self._report = report
        self.values: Json = {}
        self.paths = dict(report.spelling.settings)
        """Where the source has each setting, or would have it."""
        fields = _flattened(body)
        for name in self.paths:
            self._take(name, fields)
        self._others = {}
        for path, value in fields.items():
            if path in report.spelling.other_settings:
                self._others[path] = value
            elif path != "messages":
                report.add(path, faults.UNKNOWN_FIELD)

    def _take(self, name: str, fields: Json) -> None:
        spelling = self._report.spelling
        own, foreign = spelling.settings[name], spelling.other.settings[name]
        for path in (foreign, own):
            if path not in fields:
                continue
            if path != own:
                self._report.add(path, faults.OTHER_SPELLING, spelling.other.name)
            value = fields.pop(path)
            if has_type(value, _TYPES.get(name, object), path, self._report):
                self.values[name], self.paths[name] = value, path

    def written(self) -> Json:
        paths = self._report.spelling.settings
        body: Json = {}
        for path, value in (
            {paths[name]: value for name, value in self.values.items()} | self._others
        ).items():
            section, _, name = path.rpartition(".")
            (body.setdefault(section, {}) if section else body)[name] = value
        return body

    @property
    def may_force_tool(self) -> bool:
        model = self.values.get("model", "")
        is_recent = "claude-" in model and not _TAKES_FORCED_CHOICE.search(model)
        return not is_recent and self._thinking_type != "enabled"

    @property
    def _thinking_type(self) -> Any:
        return self.values.get("thinking", {}).get("type")

    def mend_stop_sequences(self) -> None:
        kept = []
        for index, sequence in enumerate(self.values.pop("stop_sequences", ())):
            path = f"{self.paths['stop_sequences']}.{index}"
            if not has_type(sequence, str, path, self._report):
                continue
            if sequence.strip():
                kept.append(sequence)
            else:
                self._report.add(path, faults.BLANK_STOP)
        if kept:
            self.values["stop_sequences"] = kept

    def mend_model(self, *, is_required: bool) -> None:
        model = self.values.get("model", "")
        if not model and is_required:
            self._report.add("model", faults.NO_MODEL)
            self.values["model"] = DEFAULT_MODEL
        elif not model:
            self._report.unchecked.append("What depends on the model, as the source names none.")
        elif _RETIRED.search(model):
            # Bedrock keeps old models for longer, and its ids depend on the region.
            is_replaced = model.startswith("claude-")
            self._report.add(
                self.paths["model"], faults.REPLACED_MODEL if is_replaced else faults.OLD_MODEL, model
            )
            self.values["model"] = DEFAULT_MODEL if is_replaced else model

    def mend_for_model(self, *, has_setup: bool) -> None:
        values, is_converse = self.values, self._report.spelling.is_converse
        model = model_from_id(values.get("model", ""))
        if values.get("max_tokens", 1) < 1:
            self._drop("max_tokens", faults.WRONG_TYPE, "at least 1")
        if "max_tokens" not in values and has_setup and not is_converse:
            self._report.add("max_tokens", faults.NO_MAX_TOKENS)
            values["max_tokens"] = min(Options().max_tokens, model.max_tokens or Options().max_tokens)
        if model.max_tokens and values.get("max_tokens", 0) > model.max_tokens:
            self._report.add(self.paths["max_tokens"], faults.TOO_MANY_TOKENS, f"{model.max_tokens:,}")
            values["max_tokens"] = model.max_tokens
        is_known = model.max_tokens is not None
        if is_known and "thinking" in values and self._thinking_type not in model.thinking_types:
            self._drop("thinking", faults.UNSUPPORTED, f"thinking of type {as_text(self._thinking_type)}")
        if self._thinking_type == "enabled" and not self._has_sound_budget():
            self._drop("thinking", faults.UNSUPPORTED, "a budget under 1,024 tokens, or not under the limit")
        if is_known and "effort" in values and values["effort"] not in model.efforts:
            self._drop("effort", faults.UNSUPPORTED, f"the effort {values['effort']}")
        thinks = self._thinking_type in ("enabled", "adaptive")
        for name in ("temperature", "top_p", "top_k"):
            if name in values and (not is_converse or (thinks and values[name] != 1)):
                self._drop(name, faults.SAMPLING)

    def _has_sound_budget(self) -> bool:
        budget = self.values["thinking"].get("budget_tokens")
        return isinstance(budget, int) and _SMALLEST_BUDGET <= budget < self.values.get(
            "max_tokens", budget + 1
        )

    def _drop(self, name: str, fault: faults.Fault, subject: str = "") -> None:
        self._report.add(self.paths[name], fault, subject)
        del self.values[name]


def _flattened(body: Json) -> Json:
    fields: Json = {}
    for name, value in body.items():
        if name in _SECTIONS and isinstance(value, dict):
            fields |= {f"{name}.{inner}": item for inner, item in value.items()}
        else:
            fields[name] = value
    return fields
