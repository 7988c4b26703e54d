import pytest

from tests.support.driving import add_tool, returning
from tests.support.replies import Reply, call, thinking

HOSTILE = 'it\'s "q" $(echo x) `echo y` $HOME \\ \'\'\'"""\nJSON\n\x1b[2J\x9b\x7f 日😀 <b>i</b> ![i](x)'


@pytest.fixture(params=["anthropic", "bedrock"])
def provider(request):
    return request.param


@pytest.fixture
def hostile():
    return HOSTILE


@pytest.fixture
def talked(runner, workspace, server, chat):
    """A turn with thinking and a call, full of text that needs quoting."""

    async def talk():
        add_tool(workspace, "look", returning(f"```\n{HOSTILE}"))
        server.script(Reply(thinking("Hm."), call("look", {"bytes": HOSTILE})), Reply(HOSTILE))
        await chat.send(HOSTILE)

    runner.run(talk())
    return chat
