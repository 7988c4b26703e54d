"""How each API spells the things that the rules speak of."""

import re
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

CONVERSE_KEYS = {"tool_use": "toolUse", "tool_result": "toolResult"}


@dataclass(frozen=True)
class Spelling:
    name: str
    is_converse: bool
    call_id: str
    result_id: str
    schema: str
    legal_id: re.Pattern[str]
    longest_name: int
    settings: dict[str, str]
    """By Anthropic's name: the path of each setting that both APIs have."""
    other_settings: frozenset[str]

    @property
    def other(self) -> Spelling:
        return ANTHROPIC if self.is_converse else CONVERSE

    def is_legal_name(self, name: object) -> bool:
        return isinstance(name, str) and len(name) <= self.longest_name and bool(_NAME.fullmatch(name))

    def text(self, text: str) -> Json:
        return {"text": text} if self.is_converse else {"type": "text", "text": text}

    def block(self, kind: str, fields: Json) -> Json:
        """A call or a result."""
        return {CONVERSE_KEYS[kind]: fields} if self.is_converse else {"type": kind, **fields}

    def error_mark(self) -> Json:
        return {"status": "error"} if self.is_converse else {"is_error": True}


_NAME = re.compile(r"[a-zA-Z0-9_-]+")
_CONVERSE_SETTINGS = {
    "model": "modelId",
    "system": "system",
    "tools": "toolConfig.tools",
    "tool_choice": "toolConfig.toolChoice",
    "max_tokens": "inferenceConfig.maxTokens",
    "stop_sequences": "inferenceConfig.stopSequences",
    "temperature": "inferenceConfig.temperature",
    "top_p": "inferenceConfig.topP",
    "top_k": "additionalModelRequestFields.top_k",
    "thinking": "additionalModelRequestFields.thinking",
    "effort": "outputConfig.effort",
}

ANTHROPIC = Spelling(
    name="Anthropic's API",
    is_converse=False,
    call_id="id",
    result_id="tool_use_id",
    schema="input_schema",
    legal_id=_NAME,
    longest_name=128,
    settings={name: name for name in _CONVERSE_SETTINGS} | {"effort": "output_config.effort"},
    other_settings=frozenset(
        {"stream", "container", "cache_control", "metadata", "diagnostics", "output_config.format"}
        | {"inference_geo", "service_tier", "speed", "user_profile_id", "workspace_id"}
        # For Bedrock's InvokeModel.
        | {"anthropic_version", "anthropic_beta"}
    ),
)
CONVERSE = Spelling(
    name="Converse",
    is_converse=True,
    call_id="toolUseId",
    result_id="toolUseId",
    schema="inputSchema",
    # Converse itself also takes . and :, but Claude behind it does not.
    legal_id=re.compile(r"[a-zA-Z0-9_-]{1,64}"),
    longest_name=64,
    settings=_CONVERSE_SETTINGS,
    other_settings=frozenset(
        {"guardrailConfig", "promptVariables", "requestMetadata", "performanceConfig", "serviceTier"}
        | {"additionalModelResponseFieldPaths", "outputConfig.textFormat"}
        | {"additionalModelRequestFields.anthropic_beta"}
    ),
)
