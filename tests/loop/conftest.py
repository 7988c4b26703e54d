import pytest


@pytest.fixture(params=["anthropic", "bedrock"])
def provider(request):
    return request.param
