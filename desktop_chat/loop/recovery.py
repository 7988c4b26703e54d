"""Closes what a dead process left open. The caller holds the conversation's lock."""

from desktop_chat.conversation.notices import Notice, Remedy
from desktop_chat.loop.journal import Journal
from desktop_chat.loop.recording import Recording


def close_interrupted(journal: Journal) -> None:
    """Runs nothing. Calls that had not started stay waiting, for the user to continue."""
    conversation = journal.conversation
    for attempt in conversation.attempts(conversation.head):
        if attempt.ended is None:
            recording = Recording(journal, attempt)
            for event in journal.records.streamed_events(attempt.id):
                recording.live.add(event)
            recording.fail(
                Notice("The app closed before this reply was complete.", "", (Remedy.RETRY,), True)
            )
    for run in journal.open_runs():
        if run.state == "running":
            journal.finish_run(run, "interrupted", "The call was interrupted; it may have taken effect.")
    journal.add_results_if_complete()
