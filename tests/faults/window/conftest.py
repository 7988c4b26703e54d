from tests.qt.conftest import open_window, opened_links, runner, theme, user  # noqa: F401
