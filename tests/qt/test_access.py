"""Every screen without a mouse, without sight, and at 800x600."""

import pytest

from tests.support.audit import audit
from tests.support.screens import TOURS


@pytest.mark.parametrize("tour", TOURS, ids=lambda tour: tour.__name__)
async def test_every_state_passes_the_audit(user, server, tmp_path, tour):
    faults = []
    async for name, screen in tour(user, server, tmp_path):
        faults += [f"{name}: {fault}" for fault in await audit(screen)]
    assert not faults, "\n".join(faults)
