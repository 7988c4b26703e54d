"""The first screen, profiles, a conversation's options, and the theme."""

import pytest
import shiboken6
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from desktop_chat.config.profiles import KEYS_PAGE, LOCAL_SERVERS
from desktop_chat.qt import theme as themes
from tests.support.driving import outcomes
from tests.support.window import find_button, labels, retype, until


def choices(box):
    return [box.itemData(index) for index in range(box.count())]


async def test_the_sample_runs_real_tools_with_no_key(newcomer):
    assert find_button(newcomer.window, "Use a local server") and not newcomer.editor.isVisible()
    await newcomer.click("Try the sample")
    await newcomer.settled()
    assert outcomes(newcomer.chat) == ["ok", "error", "ok", "ok"]
    assert "$4240" in newcomer.seen and "Scripted sample" in newcomer.seen


async def test_a_pasted_key_is_trimmed_tested_and_saved(newcomer, server, home, opened_links):
    await newcomer.click("Add an API key")
    dialog = await newcomer.dialog()
    (form,) = dialog.forms
    await until(lambda: "a file that only you can read" in labels(dialog))
    assert "subscription is not API credit" in labels(dialog)
    await newcomer.click("Get a key in the Anthropic Console", dialog)
    assert opened_links == [KEYS_PAGE]
    retype(form.address, server.url)
    QGuiApplication.clipboard().setText(f' "{server.key}"\u200b\n')
    form.key.paste()
    await until(lambda: "✓ Connected" in form.outcome.text())
    assert form.key.text() == server.key
    await newcomer.click("Save", dialog)
    await until(newcomer.editor.isVisible)
    await newcomer.ask()
    assert newcomer.texts[-1] == "Hello from the test server."
    assert server.key not in (home / "settings.toml").read_text()


async def test_a_local_server_needs_no_key_and_lists_its_models(newcomer, server):
    server.key = None
    await newcomer.choose("Settings")
    dialog = await newcomer.dialog()
    await newcomer.click("Remove", dialog)
    await newcomer.choose("llama.cpp", find_button(dialog, "Add"))
    (form,) = dialog.forms
    retype(form.address, server.url)
    await newcomer.click("Save", dialog)
    assert "default model" in dialog.problem.text()
    await newcomer.click("Test connection", dialog)
    await until(lambda: form.model.model_id)
    await newcomer.click("Save", dialog)
    await until(lambda: newcomer.chat.options.profile == "llama.cpp")
    assert newcomer.chat.options.model in server.models


async def test_a_failed_test_says_why_and_cancel_saves_nothing(user, home):
    before = (home / "keys.json").read_text()
    await user.press("Ctrl+,")
    dialog = await user.dialog()
    dialog.forms[0].key.setText("sk-ant-wrong-dummy")
    await user.click("Test connection", dialog)
    await until(lambda: "did not accept the API key" in labels(dialog))
    await user.click("Cancel", dialog)
    assert (home / "keys.json").read_text() == before


async def with_local_profiles(user):
    for name in "ABC":
        await user.workspace.accounts.save_profile(replace(LOCAL_SERVERS[0], name=name, model=name.lower()))
    await user.choose("Settings")
    return await user.dialog()


def shown_profile(dialog):
    (form,) = (form for form in dialog.forms if form.isVisible())
    assert dialog.names.currentItem().text() == form.profile.name
    return form.profile.name


@pytest.mark.parametrize(("removed", "shown"), [("A", "B"), ("B", "C"), ("C", None)])
async def test_removing_a_profile_shows_the_next_page_and_keeps_the_others(newcomer, removed, shown):
    dialog = await with_local_profiles(newcomer)
    dialog.names.setCurrentRow("ABC".index(removed))
    await newcomer.click("Remove", dialog)
    assert shown_profile(dialog) == shown if shown else dialog.network.isVisible()
    await newcomer.click("Save", dialog)
    await newcomer.tasks.finish()
    kept = [(profile.name, profile.model) for profile in newcomer.workspace.accounts.settings.profiles]
    assert kept == [(name, name.lower()) for name in "ABC" if name != removed]


async def test_saving_turns_to_the_profile_that_is_wrong_even_if_it_was_never_shown(newcomer):
    dialog = await with_local_profiles(newcomer)
    retype(dialog.forms[0].name, "C")
    await newcomer.click("Save", dialog)
    assert "is taken" in dialog.problem.text() and dialog.forms[2].isVisible()


async def test_closing_settings_frees_the_pages_that_were_never_shown(newcomer):
    dialog = await with_local_profiles(newcomer)
    pages = [*dialog.forms, dialog.network]
    await newcomer.click("Cancel", dialog)
    await until(lambda: not any(map(shiboken6.isValid, pages)), patience=2)


async def test_a_broken_settings_file_is_named_with_its_line_and_left_alone(open_window, launcher, home):
    broken = 'theme = "dark"\ndefault_profile = oops\n'
    (home / "settings.toml").write_text(broken)
    user = open_window(launcher.open(home))
    assert "settings.toml, line 2" in labels(user.window.banner)
    await user.choose("Light")
    await user.tasks.finish()
    assert (home / "settings.toml").read_text() == broken


async def test_models_come_from_the_server(user, server):
    await user.choose("Haiku 4.5", user.page.composer.model_picker)
    await user.ask()
    assert server.requests[0].body["model"] == "claude-haiku-4-5"
    assert "of 200K" in labels(user.window.status)


async def test_options_follow_the_model_and_reach_the_request(user, server):
    await user.click("Options")
    dialog = await user.dialog()
    assert "off" not in choices(dialog.thinking) and "xhigh" in choices(dialog.effort)
    dialog.model.setEditText("claude-haiku-4-5")
    assert not dialog.effort.isEnabled() and dialog.max_tokens.maximum() == 64_000
    dialog.model.setEditText("claude-sonnet-4-6")
    QTest.keyClicks(dialog.thinking, "Off")
    QTest.keyClicks(dialog.effort, "Low")
    retype(dialog.model.lineEdit(), "claude-sonnet-4-6")
    dialog.system.setPlainText("Be brief.")
    dialog.max_tokens.setValue(500)
    dialog.stop_sequences.setPlainText("END\n\\nUser:")
    await user.click("Save", dialog)
    await user.choose("Use tools", user.page.composer.tool_picker)
    await user.ask()
    body = server.requests[0].body
    assert (body["system"], body["max_tokens"], body["stop_sequences"]) == (
        "Be brief.",
        500,
        ["END", "\nUser:"],
    )
    assert (body["thinking"], body["output_config"]) == ({"type": "disabled"}, {"effort": "low"})
    assert "tools" not in body


async def test_the_theme_follows_the_system_unless_one_is_chosen(user, qapp, home):
    def page_colour():
        return user.transcript.grab().toImage().pixelColor(2, 2).name()

    await user.ask()
    await user.choose("Follow the system")
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    await until(lambda: page_colour() == themes.DARK.page)
    await user.choose("Light")
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    await until(lambda: 'theme = "light"' in (home / "settings.toml").read_text())
    assert page_colour() == themes.LIGHT.page
