"""Where things live, and how private files are written."""

import os
from pathlib import Path
lazy import tempfile

import platformdirs


class ConfigError(Exception):
    """A problem with settings, keys or their folder, in words for the user."""


def home_folder() -> Path:
    """The per-user folder for settings and conversations, created owner-only."""
    chosen = os.environ.get("DESKTOP_CHAT_HOME")
    folder = Path(chosen).expanduser() if chosen else platformdirs.user_config_path("desktop-chat", False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"Could not create {folder}: {error.strerror}.") from error
    return folder


def resource(name: str) -> Path:
    package = Path(__file__).parent.parent
    # A wheel has the folder inside the package; a checkout has it beside.
    root = package if (package / "resources").is_dir() else package.parent
    return root / "resources" / name


def write_private(path: Path, content: str | bytes) -> None:
    """Replaces the file in one step, so a crash leaves the old content or the new."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            descriptor, name = tempfile.mkstemp(dir=folder)
            with os.fdopen(descriptor, "wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            Path(name).replace(target)
    except OSError as error:
        raise ConfigError(f"Could not save {path}: {error.strerror}.") from error
