"""The `check` command. It needs no settings, no database and no network."""

import sys
from pathlib import Path

import msgspec

from desktop_chat.cli.terminal import BadInput, plain, print_json, say, write
from desktop_chat.conversation import rules
from desktop_chat.conversation.logs import Log
from desktop_chat.conversation.wording import counted
from desktop_chat.formats.files import explanation_in, is_archive, read_input
from desktop_chat.formats.reading import UnreadableLog, read_logs


def check_file(path: Path, *, fix: bool, as_json: bool) -> int:
    """Returns the exit code."""
    data = b""
    try:
        data, name = read_input(path)
        if is_archive(data):
            raise BadInput(f"{plain(name)} is an archive. Import it, and check what `export` prints.")
        logs = read_logs(data, name)
    except UnreadableLog as error:
        if not fix and (explanation := explanation_in(data)):
            return _explain(explanation, as_json)
        raise BadInput(plain(str(error))) from error
    if fix:
        return _fix(logs)
    findings = [rules.examine(log) for log in logs]
    if as_json:
        problems = [
            {**msgspec.structs.asdict(p), "conversation": n}
            for n, found in enumerate(findings)
            for p in found.problems
        ]
        unchecked = dict.fromkeys(
            text for log, found in zip(logs, findings, strict=True) for text in (*log.notes, *found.unchecked)
        )
        print_json({"problems": problems, "unchecked": list(unchecked)})
    for log, found in zip(logs, findings, strict=True) if not as_json else ():
        lines = [f"{log.title or name}:"] * (len(logs) > 1)
        for problem in found.problems:
            lines += [f"{'warning' if problem.is_warning else 'error'}: {problem.path}: {problem.cause}"]
            lines += [f"  {text}" for text in (problem.mistake, problem.remedy) if text]
        errors = sum(not problem.is_warning for problem in found.problems)
        lines += [
            *(f"note: {text}" for text in log.notes),
            *(f"not checked: {text}" for text in found.unchecked),
        ]
        lines += [f"{counted(errors, 'error')}, {counted(len(found.problems) - errors, 'warning')}."]
        write(sys.stdout, "\n".join(lines) + "\n")
    return int(any(not problem.is_warning for found in findings for problem in found.problems))


def _fix(logs: list[Log]) -> int:
    if len(logs) > 1:
        raise BadInput(f"The file holds {len(logs)} conversations. Import it, and repair one in the window.")
    # What is printed is a request, so a response at the log's end must be answered too.
    mended = rules.repair(msgspec.structs.replace(logs[0], ends_with_response=False))
    for note in mended.notes:
        say(note)
    print_json(mended.body)
    return 0


def _explain(explanation: rules.Explanation, as_json: bool) -> int:
    facts = {"path": explanation.path, "cause": explanation.cause, "remedy": explanation.remedy}
    if as_json:
        print_json({"problems": [{**facts, "is_warning": False}], "snippet": explanation.snippet})
    else:
        advice = "To find the exact block, save the failing request and check that file:"
        write(
            sys.stdout, "\n".join([*filter(None, facts.values()), "", advice, "", explanation.snippet]) + "\n"
        )
    return 1
