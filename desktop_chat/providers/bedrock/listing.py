"""The Claude models and inference profiles that an account may list."""

import logging
from collections.abc import Iterator
from typing import Any

from botocore.exceptions import ClientError
from msgspec.structs import replace

from desktop_chat.conversation.options import Model, model_from_id

logger = logging.getLogger(__name__)


def list_models(catalogue: Any) -> Iterator[Model]:
    """Each list has a permission of its own, and many accounts have neither."""
    for models in (
        _profiles(catalogue, "SYSTEM_DEFINED"),
        _profiles(catalogue, "APPLICATION"),
        _on_demand(catalogue),
    ):
        try:
            yield from models
        except ClientError as error:
            if not error.operation_name.startswith("List"):
                raise
            logger.info("Bedrock refused %s: %s", error.operation_name, error.response["Error"].get("Code"))


def _profiles(catalogue: Any, kind: str) -> Iterator[Model]:
    for page in catalogue.get_paginator("list_inference_profiles").paginate(typeEquals=kind):
        for profile in page.get("inferenceProfileSummaries", ()):
            served = next((model["modelArn"] for model in profile.get("models", ())), "")
            if "claude" not in served:
                continue
            model = model_from_id(served)
            if kind == "APPLICATION":
                model_id, label = profile["inferenceProfileArn"], profile["inferenceProfileName"]
            else:
                model_id = profile["inferenceProfileId"]
                label = model_id.partition(".")[0]
            yield replace(model, id=model_id, name=f"{model.name} ({label})")


def _on_demand(catalogue: Any) -> Iterator[Model]:
    listed = catalogue.list_foundation_models(byProvider="Anthropic", byInferenceType="ON_DEMAND")
    yield from (model_from_id(model["modelId"]) for model in listed.get("modelSummaries", ()))
