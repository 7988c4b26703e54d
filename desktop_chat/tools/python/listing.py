"""Decides which of the functions that a worker found can be offered."""

from desktop_chat.tools.python.definitions import steps_behind
from desktop_chat.tools.python.survey import Survey, ToolFileError
from desktop_chat.tools.python.worker import Json


def usable_tools(file_name: str, found: Survey, loaded: Json) -> tuple[list[Json], str]:
    """The worker's entries less those that rest on a failed statement, and what to tell the user."""
    entries = {entry["function"]: entry for entry in loaded["tools"]}
    left_out: dict[str, str] = dict(loaded["left_out"])
    if failures := {found.definitions[position]: cause for position, cause in loaded["failed_steps"]}:
        for function in [*found.functions, *entries]:
            behind = steps_behind({function}, found.definitions)
            if cause := next((failures[step] for step in behind if step in failures), None):
                left_out[function] = cause
    usable = [entry for function, entry in entries.items() if function not in left_out]
    if not usable:
        raise ToolFileError(next(iter(left_out.values()), f"{file_name} defines no public function."))
    # Where the file lists its tools, the other functions serve its main program and are not missed.
    missed = [function for function in left_out if not loaded["defined"] or function in loaded["defined"]]
    return usable, "\n".join(f"{function} is left out. {left_out[function]}" for function in missed)
