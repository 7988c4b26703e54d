"""The models that the stand-in API serves, and their Models API form."""

from dataclasses import dataclass

THINKING_TYPES = ("adaptive", "enabled", "disabled", "between_tools")
EFFORTS = ("low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True)
class Model:
    id: str
    display_name: str
    thinking: tuple[str, ...] = ("adaptive",)
    efforts: tuple[str, ...] = EFFORTS
    max_tokens: int = 128_000
    max_input_tokens: int = 1_000_000
    allows_forced_tools: bool = False
    binds_thinking: bool = True


MODELS = (
    Model("claude-sonnet-5-6", "Claude Sonnet 5.6"),
    Model("claude-opus-5-6", "Claude Opus 5.6"),
    Model("claude-sonnet-5-5", "Claude Sonnet 5.5", thinking=("adaptive", "between_tools")),
    Model(
        "claude-sonnet-4-6",
        "Claude Sonnet 4.6",
        thinking=("adaptive", "enabled", "disabled"),
        efforts=("low", "medium", "high", "max"),
        allows_forced_tools=True,
        binds_thinking=False,
    ),
    Model(
        "claude-haiku-4-5",
        "Claude Haiku 4.5",
        thinking=("enabled", "disabled"),
        efforts=(),
        max_tokens=64_000,
        max_input_tokens=200_000,
        allows_forced_tools=True,
        binds_thinking=False,
    ),
)


def model_info(model):
    always = ("batch", "citations", "code_execution", "image_input", "pdf_input", "structured_outputs")
    never = ("async_tools", "context_management")
    server_tools = ("code_execution", "web_search")
    return {
        "type": "model",
        "id": model.id,
        "display_name": model.display_name,
        "created_at": "2026-01-01T00:00:00Z",
        "line": model.id.split("-")[1] if model in MODELS else None,
        "lifecycle": "active",
        "deprecated_at": None,
        "retires_at": None,
        "max_input_tokens": model.max_input_tokens,
        "max_tokens": model.max_tokens,
        "capabilities": {
            **_support(always + never, always),
            "server_tools": {"supported": True, **_support(server_tools, server_tools)},
            "effort": {"supported": bool(model.efforts), **_support(EFFORTS, model.efforts)},
            "thinking": {
                "supported": bool(model.thinking),
                "types": _support(THINKING_TYPES, model.thinking),
            },
        },
    }


def model_page(models, limit, after_id):
    """One page of GET /v1/models, from a dict of models by id."""
    ids = list(models)
    remaining = ids[ids.index(after_id) + 1 :] if after_id else ids
    page = remaining[:limit]
    return {
        "data": [model_info(models[model_id]) for model_id in page],
        "has_more": len(remaining) > limit,
        "first_id": page[0] if page else None,
        "last_id": page[-1] if page else None,
    }


def _support(names, supported):
    return {name: {"supported": name in supported} for name in names}
