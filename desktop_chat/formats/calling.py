"""One request and where it goes: what the Python and curl exports are made from."""

from typing import Any, NamedTuple


class ApiCall(NamedTuple):
    is_converse: bool
    body: dict[str, Any]
    """In the API's own shape. A Converse body includes its modelId."""
    address: str = ""
    """Used while the environment names no other. Empty means the provider's own."""
    region: str = ""
    """Only letters, digits and hyphens. Empty leaves it to the environment."""
