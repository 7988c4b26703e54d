"""The failures that a front end shows as a sentence. Anything else is a bug, and is logged too."""

from desktop_chat.config.paths import ConfigError
from desktop_chat.conversation.notices import RequestError
from desktop_chat.store.database import StoreError
from desktop_chat.workspace.custody import ChatError

EXPECTED_ERRORS = (ChatError, ConfigError, RequestError, StoreError)
