"""Failures of a server, in words for the user."""

from pydantic import ValidationError


class ServerError(Exception):
    """Its message needs no further explanation."""


def first_leaf(error: BaseException) -> BaseException:
    """The library's task groups wrap every error, often several times."""
    return first_leaf(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def in_words(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        detail = error.errors()[0]
        place = ".".join(map(str, detail["loc"]))
        return f"The server's answer is not valid MCP ({place}: {detail['msg']})."
    return str(error) or type(error).__name__
