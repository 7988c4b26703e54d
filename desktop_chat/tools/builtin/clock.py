"""The current date and time, in any zone."""

import re
from datetime import datetime
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

from desktop_chat.tools.protocol import ToolError

# Those that every platform has. Field widths are left out because they can ask for gigabytes.
_DIRECTIVES = frozenset("aAbBcdDefFGHIjmMpRSTuUVwWxXyYzZ%")
_FORMAT_HELP = 'Use strftime directives, as in "%Y-%m-%d %H:%M", or omit format.'


def get_current_datetime(timezone: str = "", format: str = "") -> dict[str, str]:
    name = timezone.strip()
    zone = None if name.lower() in ("", "local") else _zone(name)
    now = datetime.now(zone) if zone else datetime.now().astimezone()
    return {
        "datetime": _formatted(now, format) if format else now.isoformat(timespec="seconds"),
        "weekday": f"{now:%A}",
        "timezone": f"{zone or 'Local'} ({now:%Z}, UTC{now:%z})",
    }


def _zone(name: str) -> ZoneInfo:
    zones = {zone.lower(): zone for zone in available_timezones()}
    wanted = name.lower().replace(" ", "_")
    if wanted in zones:
        return ZoneInfo(zones[wanted])
    # The Etc/GMT+5 zones are never suggested: their sign is the opposite of what people mean.
    cities = {_city(key): zone for key, zone in sorted(zones.items()) if "/" in key and "etc/" not in key}
    near = [cities[city] for city in get_close_matches(_city(wanted), cities, cutoff=0.7)]
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise ToolError(f'Unknown time zone "{name}".{hint} Use an IANA name, such as Europe/Paris or UTC.')


def _city(zone: str) -> str:
    return zone.rpartition("/")[2]


def _formatted(now: datetime, pattern: str) -> str:
    def expand(directive: re.Match[str]) -> str:
        unpadded, letter = directive.groups()
        if letter not in _DIRECTIVES:
            raise ToolError(f'"{directive[0]}" is not supported in format. {_FORMAT_HELP}')
        text = now.strftime(f"%{letter}")
        return (text.lstrip("0 ") or "0") if unpadded else text

    text, directives = re.subn(r"%(-?)(.?)", expand, pattern)
    if not directives:
        raise ToolError(f'The format "{pattern}" has no % directives. {_FORMAT_HELP}')
    return text
