"""The settings file: TOML that people may edit by hand. It never holds a key."""

import json
import re
import threading
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct
lazy import tomlkit

from desktop_chat.config.paths import ConfigError, write_private
from desktop_chat.config.profiles import RESERVED_NAMES, Profile, origin_of
from desktop_chat.network.route import DIRECT

Theme = Literal["system", "light", "dark"]
Dollars = Annotated[float, msgspec.Meta(ge=0)]
"""0 is no limit."""


class Network(Struct, frozen=True, forbid_unknown_fields=True):
    """Empty values follow the system. A proxy's login is kept with the keys."""

    proxy: str = ""
    bypass: str = ""
    ca_file: str = ""

    @property
    def account(self) -> str | None:
        return f"the proxy at {origin_of(self.proxy)}" if self.proxy not in ("", DIRECT) else None


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    default_profile: str = ""
    theme: Theme = "system"
    profiles: tuple[Profile, ...] = ()
    network: Network = Network()
    zoom: float = 1.0
    notifications: bool = True
    daily_limit: Dollars = 0
    monthly_limit: Dollars = 0


def check_profile(profile: Profile, others: list[Profile]) -> None:
    if not profile.name.strip():
        raise ConfigError("A profile needs a name.")
    if profile.name in RESERVED_NAMES or any(other.name == profile.name for other in others):
        raise ConfigError(f"The profile name “{profile.name}” is taken.")
    if profile.reference in RESERVED_NAMES or any(other.reference == profile.reference for other in others):
        raise ConfigError(f"The profile id “{profile.reference}” is taken.")
    if profile.address:
        origin_of(profile.address)
    # The region becomes part of a host name.
    if profile.provider == "bedrock" and not re.fullmatch(r"[a-z]+(-[a-z0-9]+)+", profile.region):
        raise ConfigError(f"“{profile.region}” is not a region like us-east-1.")
    if profile.provider == "bedrock" and profile.credentials == "profile" and not profile.aws_profile:
        raise ConfigError("Name the AWS profile to use.")


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._changing = threading.Lock()

    def load(self) -> Settings:
        return self._parse(self._read())

    def change(self, edit: Callable[[Settings], Settings]) -> Settings:
        """Edits what is on disk now, keeping its comments. A broken file raises, and stays as it is."""
        with self._changing:
            return self._change(edit)

    def _change(self, edit: Callable[[Settings], Settings]) -> Settings:
        text = self._read()
        old = self._parse(text)
        new = edit(old)
        # Another process or an editor may have taken a name since the caller looked.
        for index, profile in enumerate(new.profiles):
            check_profile(profile, list(new.profiles[:index]))
        # Without a final line break, tomlkit would append to the last line.
        document = tomlkit.parse(text if text.endswith("\n") or not text else text + "\n")
        _update(document, msgspec.to_builtins(old), msgspec.to_builtins(new))
        write_private(self.path, tomlkit.dumps(document))
        return new

    def _read(self) -> str:
        try:
            data = self.path.read_bytes()
            return data.decode(json.detect_encoding(data))
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise ConfigError(f"Could not read {self.path}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise self._broken(line, "the text is not UTF-8; save the file as UTF-8") from error

    def _parse(self, text: str) -> Settings:
        try:
            settings = msgspec.convert(tomllib.loads(text), Settings)
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).rpartition(" (at ")
            line = re.match(r"line (\d+)", place)
            raise self._broken(int(line[1]) if line else len(text.splitlines()), cause) from error
        except msgspec.ValidationError as error:
            cause, _, path = str(error).partition(" - at `")
            unknown = re.search(r"unknown field `(.*)`", cause)
            raise self._broken(_line_of(text, path, unknown[1] if unknown else None), cause) from error
        for index, profile in enumerate(settings.profiles):
            try:
                check_profile(profile, list(settings.profiles[:index]))
            except ConfigError as error:
                field = next((name for name in ("address", "region") if name in str(error)), "name")
                raise self._broken(_line_of(text, f"$.profiles[{index}]", field), str(error)) from error
        try:
            _ = settings.network.account
        except ConfigError as error:
            raise self._broken(_line_of(text, "$.network", "proxy"), str(error)) from error
        return settings

    def _broken(self, line: int, cause: str) -> ConfigError:
        return ConfigError(f"{self.path}, line {line}: {cause.rstrip('.')}. The file was left as it is.")


def _update(table: Any, before: dict[str, Any], after: dict[str, Any]) -> None:
    """Touches only the values that changed, as replacing a table would drop its comments."""
    for name, value in after.items():
        if value == before[name]:
            continue
        if isinstance(value, dict):
            table.setdefault(name, {})
            _update(table[name], before[name], value)
        elif not isinstance(value, tuple):
            table[name] = value
        elif before[name] and value:
            _update_tables(table[name], list(before[name]), list(value))
        else:
            table.pop(name, None)
            table.update({name: list(map(_filled_in, value))} if value else {})


def _update_tables(tables: Any, before: list[dict[str, Any]], after: list[dict[str, Any]]) -> None:
    while len(before) > len(after):
        index = next(index for index, entry in enumerate(before) if entry not in after)
        del before[index], tables[index]
    for table, old, new in zip(tables, before, after, strict=False):
        _update(table, old, new)
    for new in after[len(before) :]:
        tables.append(_filled_in(new))


def _filled_in(profile: dict[str, Any]) -> dict[str, Any]:
    """A new profile is written without the fields that it has no use for."""
    unused = () if profile["provider"] == "bedrock" else ("credentials",)
    return {name: value for name, value in profile.items() if value and name not in unused}


def _line_of(text: str, path: str, field: str | None) -> int:
    """The line of a value at a path such as `$.profiles[1].model`, or of the nearest table."""
    position = 0
    for name, index in [*re.findall(r"\.(\w+)(?:\[(\d+)\])?", path), (field, "")]:
        if name:
            key = re.compile(rf"^[ \t\[]*[\"']?{re.escape(name)}[\"']?[ \t]*[=\]]", re.MULTILINE)
            places = [match.start() for match in key.finditer(text, position)]
            position = places[min(int(index or 0), len(places) - 1)] if places else position
    return text.count("\n", 0, position) + 1
