"""What is wrong at one place in a request."""

from msgspec import Struct


class Problem(Struct, frozen=True):
    path: str
    cause: str
    remedy: str
    is_warning: bool = False
    mistake: str = ""
    """The coding mistake, where the pattern shows it."""

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"
