"""Bedrock from the command line, with nothing but the AWS variables."""

import json
import os

from tests.support.commands import finished, started
from tests.support.converse_account import REGION
from tests.support.replies import Reply, call


def run(server, *arguments):
    with started(server, *arguments) as process:
        return finished(process)


def test_ask_and_export(server):
    os.environ.update(server.aws.variables, AWS_REGION=REGION, AWS_ENDPOINT_URL_BEDROCK_RUNTIME=server.url)
    server.script(Reply(call("calculate", {"expression": "6 * 7"})), Reply("It is 42."))
    code, output, _ = run(
        server,
        "ask",
        "Sum?",
        "--provider",
        "bedrock",
        "--temperature",
        "0",
        "--model",
        "global.anthropic.claude-sonnet-4-6",
    )
    sent = json.loads(server.requests[1].raw)
    assert (code, output, sent["inferenceConfig"]["temperature"], server.rejections) == (
        0,
        "It is 42.\n",
        0,
        [],
    )
    conversation_id = run(server, "list")[1].split()[0]
    converse = json.loads(run(server, "export", conversation_id, "--format", "converse")[1])
    assert converse["messages"][1] == sent["messages"][1] and converse["modelId"].startswith("global.")
    anthropic = json.loads(run(server, "export", conversation_id)[1])
    assert anthropic["model"] == "claude-sonnet-4-6" and "temperature" not in anthropic


def test_temperature_is_refused_for_anthropic(server):
    code, _, errors = run(server, "ask", "Hi", "--temperature", "0.5")
    assert (code, server.requests) == (2, []) and "Bedrock only" in errors
