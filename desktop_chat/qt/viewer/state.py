"""Where the user is in a viewer."""

from msgspec import Struct, field


class Reading(Struct):
    """Where the user is in a text."""

    is_expanded: bool = False
    page: int = 0
    line: int = 0


class ViewerState(Struct):
    """Kept outside the widget, which is destroyed when it scrolls out of view."""

    view: str = "Text"
    reading: Reading = field(default_factory=Reading)
    query: str | None = None
    """None while the find bar is closed."""
    match: int = 0
    has_bar: bool = True
    """False while the conversation's own find bar is in charge."""
