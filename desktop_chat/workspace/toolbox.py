"""All the tools, from every source, under names and schemas that the API accepts."""

import asyncio
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from desktop_chat.config.paths import ConfigError
from desktop_chat.conversation.adapting import Adapted, adapt, advice, free_name
from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.store.store import Store
from desktop_chat.tools.protocol import Source, SourceState, Tool
from desktop_chat.workspace.accounts import Accounts
from desktop_chat.workspace.sources import Entry, ServerEntry, full_config, open_source, with_secrets_hidden

START_PATIENCE = 30.0
"""How long a turn waits for sources that are still starting, before it goes without their tools."""


@dataclass(frozen=True)
class Listing:
    tool: Tool
    """As the model gets it."""
    own_name: str
    notes: list[str]
    is_withheld: bool = False


@dataclass
class Slot:
    """One source that the user added."""

    entry: Entry
    is_saved: bool = True
    source: Source | None = None
    failure: str = ""
    """Why the source could not even be opened."""
    listings: list[Listing] = field(default_factory=list)
    starting: asyncio.Task[None] | None = None
    is_overdue: bool = False
    """A turn has already waited for it in vain."""

    @property
    def is_starting(self) -> bool:
        return self.starting is not None and not self.starting.done()

    @property
    def state(self) -> SourceState:
        if self.is_starting or self.failure:
            return "starting" if self.is_starting else "failed"
        return self.source.state if self.source else "stopped"

    @property
    def complaint(self) -> str:
        """The problem as a sentence that names the source."""
        name, stale = self.entry.name, " Its old code is still in use." * (self.state == "changed")
        return (
            self.problem
            and (self.problem if name in self.problem[:200] else f"{name}: {self.problem}") + stale
        )

    @property
    def problem(self) -> str:
        return self.failure or (self.source.problem if self.source else "")


class _Saved(msgspec.Struct):
    entries: list[Entry] = []
    names: dict[str, dict[str, str]] = {}
    """By source and own name. A tool keeps its name whichever other sources come and go."""
    always: dict[str, str] = {}
    """Fingerprints, each with its source."""


class Toolbox:
    def __init__(self, built_in: list[Tool], store: Store, accounts: Accounts) -> None:
        self.built_in = [Listing(tool, tool.name, []) for tool in built_in]
        self.tools = {tool.name: tool for tool in built_in}
        self.listeners: list[Callable[[], None]] = []
        self.allows_all = False
        self._store, self._accounts = store, accounts
        saved = msgspec.convert(store.state("tools") or {}, _Saved)
        self.slots = {entry.key: Slot(entry) for entry in saved.entries}
        self._saved, self._names = saved, saved.names
        self._adapted: dict[bytes, Adapted] = {}
        self._merged: list[str] = []
        self._is_stale = False
        self._merging: asyncio.Task[None] | None = None

    def _change_saved(self, change: Callable[[_Saved], object]) -> None:
        """On what is stored now, as another process may have changed it. The next commit saves it."""
        self._store.queue_state_change("tools", _Saved, change)

    def start(self) -> None:
        for slot in self.slots.values():
            if slot.starting is None:
                self.restart(slot)

    def restart(self, slot: Slot) -> None:
        if not slot.is_starting:
            slot.starting, slot.is_overdue = asyncio.create_task(self._start(slot)), False
            slot.starting.add_done_callback(lambda _: self._changed())
            self._changed()

    async def _start(self, slot: Slot) -> None:
        slot.failure = ""
        try:
            if isinstance(slot.entry, ServerEntry):
                slot.entry = ServerEntry(await full_config(slot.entry, self._accounts))
            slot.source = slot.source or await open_source(slot.entry, self._accounts, self._changed)
        except ConfigError as error:
            slot.failure = str(error)
        else:
            await slot.source.start()

    async def ready(self) -> None:
        self.start()
        if starting := [
            slot.starting
            for slot in self.slots.values()
            if slot.starting and slot.is_starting and not slot.is_overdue
        ]:
            await asyncio.wait(starting, timeout=START_PATIENCE)
            for slot in self.slots.values():
                slot.is_overdue = slot.is_starting
            self._changed()
        if self._merging and not self._merging.done():
            await asyncio.shield(self._merging)

    async def add(self, entry: Entry, *, is_saved: bool = True) -> Slot:
        """Starts it, in place of any source of the same path or name."""
        if is_saved:
            stored = await with_secrets_hidden(entry, self._accounts)

            def put(saved: _Saved) -> None:
                saved.entries = list(
                    ({other.key: other for other in saved.entries} | {entry.key: stored}).values()
                )

            self._change_saved(put)
            await self._store.commit()
        if old := self.slots.get(entry.key):
            await self._stop(old)
        slot = self.slots[entry.key] = Slot(entry, is_saved)
        self.restart(slot)
        return slot

    async def remove(self, slot: Slot) -> None:
        key = slot.entry.key

        def drop(saved: _Saved) -> None:
            saved.entries = [entry for entry in saved.entries if entry.key != key]
            saved.always = {fingerprint: owner for fingerprint, owner in saved.always.items() if owner != key}
            saved.names.pop(key, None)

        del self.slots[key]
        drop(self._saved)
        self._changed()
        self._change_saved(drop)
        await self._store.commit()
        await self._stop(slot)
        if isinstance(slot.entry, ServerEntry):
            await asyncio.to_thread(self._accounts.secrets.set, key, "")

    def is_always_allowed(self, tool: Tool) -> bool:
        return self.allows_all or tool.fingerprint in self._saved.always

    def set_always_allowed(self, tool: Tool, is_allowed: bool) -> None:
        owners = (
            key
            for key, slot in self.slots.items()
            for item in slot.listings
            if item.tool.fingerprint == tool.fingerprint
        )
        owner = next(owners, "")

        def mark(saved: _Saved) -> None:
            saved.always.pop(tool.fingerprint, None)
            saved.always |= {tool.fingerprint: owner} if is_allowed else {}

        mark(self._saved)
        self._change_saved(mark)

    async def close(self) -> None:
        self.listeners.clear()
        await asyncio.gather(*map(self._stop, self.slots.values()))
        if self._merging:
            await self._merging

    async def _stop(self, slot: Slot) -> None:
        if slot.starting:
            slot.starting.cancel()
            await asyncio.wait([slot.starting])
        if slot.source:
            await slot.source.stop()

    def _changed(self) -> None:
        self._is_stale = True
        if self._merging is None or self._merging.done():
            self._merging = asyncio.create_task(self._merge())

    async def _merge(self) -> None:
        while self._is_stale:
            self._is_stale = False
            offered = [(slot, list(slot.source.tools) if slot.source else []) for slot in self.slots.values()]
            schemas = {
                to_wire(tool.input_schema): tool.input_schema for _, tools in offered for tool in tools
            }
            if schemas.keys() - self._adapted.keys():
                self._adapted = await asyncio.to_thread(_adapt_new, schemas, self._adapted)
            is_in_order = True
            for slot, tools in offered:
                # New names go out in the order of the sources, not of their starts, unless one is slow.
                known = self._names.get(slot.entry.key, {})
                slot.listings = [
                    self._listing(slot, tool) for tool in tools if is_in_order or tool.name in known
                ]
                is_in_order &= not slot.is_starting or slot.is_overdue
            self._publish()

    def _listing(self, slot: Slot, tool: Tool) -> Listing:
        key = slot.entry.key
        names = self._names.setdefault(key, {})
        if tool.name not in names:
            # A source that was named on the command line takes its names from any saved one.
            rivals = [key for key, other in self.slots.items() if slot.is_saved or not other.is_saved]
            taken = {name for other in rivals for name in self._names.get(other, {}).values()}
            name = names[tool.name] = free_name(tool.name, slot.entry.name, taken)
            if slot.is_saved:
                self._change_saved(lambda saved: saved.names.setdefault(key, {}).update({tool.name: name}))
        name, (schema, notes, refusal) = names[tool.name], self._adapted[to_wire(tool.input_schema)]
        is_renamed, replaces = name != tool.name, any(name == listing.own_name for listing in self.built_in)
        notes = [
            *[refusal] * bool(refusal),
            *[f"Its own name is {tool.name}."] * is_renamed,
            *["It replaces the built-in tool of this name."] * (replaces and not refusal),
            *notes,
            *advice(tool.description, schema),
        ]
        source = f"{tool.source} · {tool.name}" if is_renamed else tool.source
        return Listing(
            dataclasses.replace(tool, name=name, input_schema=schema, source=source),
            tool.name,
            notes,
            bool(refusal),
        )

    def _publish(self) -> None:
        originals = {listing.own_name: listing.tool for listing in self.built_in}
        for name in self._merged:
            if name in originals:
                self.tools[name] = originals[name]
            else:
                del self.tools[name]
        merged = {
            item.tool.name: item.tool
            for slot in sorted(self.slots.values(), key=lambda slot: not slot.is_saved)
            for item in slot.listings
            if not item.is_withheld
        }
        self.tools.update(merged)
        self._merged = list(merged)
        for listener in self.listeners:
            listener()


def _adapt_new(schemas: dict[bytes, dict[str, Any]], known: dict[bytes, Adapted]) -> dict[bytes, Adapted]:
    return {key: known.get(key) or adapt(schema) for key, schema in schemas.items()}
