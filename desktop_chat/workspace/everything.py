"""Every conversation to and from one zip. Progress is reported on a thread."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path
from threading import Event
from zipfile import ZipFile, ZipInfo

from desktop_chat.conversation.archive import Archive
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import ROOT, Message
from desktop_chat.formats import bundle, markdown
from desktop_chat.store.archive import ArchiveStore, Progress
from desktop_chat.workspace.archives import archive_text, read_as_ours
from desktop_chat.workspace.batches import Batch
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.import_process import unfinished
from desktop_chat.workspace.threads import in_thread
from desktop_chat.workspace.workspace import Workspace


async def export_everything(workspace: Workspace, target: Path, progress: Progress) -> list[str]:
    """Returns the ids. If some conversation is damaged, it saves the others and then raises."""

    def work(abandoned: Event) -> list[str]:
        def add(id_: str, _: Progress) -> str:
            archive = store.read(id_)
            text = markdown.export(archive.summary.title, _branch(archive))
            bundle.add(zipped, archive.summary, archive_text(archive), text)
            return id_

        batch = Batch(abandoned, progress)
        with closing(ArchiveStore(workspace.folder)) as store:
            # The newest comes last, and is the one that opens after an import.
            items = [(summary.title, summary.id) for summary in reversed(store.summaries())]
            if not items:
                raise ChatError("There are no conversations to export.")
            with _new_zip(target) as zipped:
                batch.run(items, add)
                if not batch.ids:
                    batch.finish("Exported")  # Raises, so that an empty zip replaces no earlier export.
        return batch.finish("Exported")

    try:
        return await in_thread(work)
    except OSError as error:
        raise ChatError(f"Could not save {target}: {error.strerror}.") from error


async def import_everything(
    workspace: Workspace, source: Path | BytesIO, name: str, progress: Progress
) -> list[str]:
    """Returns the ids. If some archive is damaged, it stores the others and then raises."""
    profile = workspace.accounts.default_profile

    def work(abandoned: Event) -> list[str]:
        def add(member: ZipInfo, advance: Progress) -> str:
            return store.add(read_as_ours(bundle.read(zipped, member), profile), abandoned, advance)

        batch = Batch(abandoned, progress)
        size = source.stat().st_size if isinstance(source, Path) else len(source.getvalue())
        with ZipFile(source) as zipped, closing(ArchiveStore(workspace.folder)) as store:
            batch.run([(member.filename, member) for member in bundle.archives(zipped, size)], add)
        return batch.finish("Imported")

    try:
        return await in_thread(work)
    except (ValueError, *bundle.UNREADABLE) as error:
        raise ChatError(f"Could not import {name}: {well_formed(str(error)).rstrip('.')}.") from error


@contextmanager
def _new_zip(target: Path) -> Iterator[ZipFile]:
    """Owner-only. It takes the target's place only when it is complete."""
    if target.exists() and not target.is_file():
        raise ChatError(f"Could not save {target}: it is not an ordinary file.")
    path = unfinished(target)
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    try:
        with path.open("wb") as file:
            with ZipFile(file, "w") as zipped:
                yield zipped
            file.flush()
            os.fsync(file.fileno())
        path.replace(target)
    finally:
        path.unlink(missing_ok=True)


def _branch(archive: Archive) -> list[Message]:
    messages = {message.id: message for message in archive.messages}
    branch, id_ = [], archive.head
    while id_ != ROOT:
        branch.append(messages[id_])
        id_ = branch[-1].parent
    return branch[::-1]
