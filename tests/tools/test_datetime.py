from datetime import UTC, datetime, timedelta

import pytest

from tests.tools.calling import call, failure, tool

CLOCK = tool("get_current_datetime")


@pytest.mark.parametrize("arguments", [{}, {"timezone": "", "format": ""}, {"timezone": "local"}])
def test_default_is_now_in_the_local_zone(arguments):
    before = datetime.now(UTC).replace(microsecond=0)
    result = call(CLOCK, **arguments)
    now = datetime.fromisoformat(result["datetime"])
    assert before <= now <= datetime.now(UTC)
    assert now.utcoffset() == now.astimezone().utcoffset()
    assert result["weekday"] == f"{now:%A}"


def test_zone_in_any_case():
    result = call(CLOCK, timezone="asia/kolkata")
    assert datetime.fromisoformat(result["datetime"]).utcoffset() == timedelta(hours=5, minutes=30)
    assert result["timezone"] == "Asia/Kolkata (IST, UTC+0530)"


@pytest.mark.parametrize(
    ("name", "meant"),
    [("Tokyo", "Asia/Tokyo"), ("new york", "America/New_York"), ("Europe/Lisbn", "Europe/Lisbon")],
)
def test_unknown_zone_gets_near_matches(name, meant):
    assert f"Did you mean {meant}" in failure(CLOCK, timezone=name)


@pytest.mark.parametrize("name", ["GMT+5", "../UTC", "a\0b"])
def test_no_misleading_suggestion(name):
    assert "Did you mean" not in failure(CLOCK, timezone=name)


def test_format():
    text = call(CLOCK, timezone="UTC", format="%Z 年 100%% %-d")["datetime"]
    assert text in [f"UTC 年 100% {day}" for day in range(1, 32)]


@pytest.mark.parametrize("pattern", ["%999999999Y", "YYYY-MM-DD", "%Q", "%Y %"])
def test_bad_format(pattern):
    assert "strftime" in failure(CLOCK, format=pattern)
