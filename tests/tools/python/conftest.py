import pytest

from tests.tools.python.files import Files


@pytest.fixture
def files(tmp_path, runner):
    opened = Files(tmp_path)
    yield opened
    runner.run(opened.stop_all())
