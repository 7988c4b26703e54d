"""What the benchmarks work on. It comes from a new seed each time."""

import asyncio
import os
import random
from functools import cache
from itertools import accumulate
from unittest import mock

from desktop_chat.workspace.workspace import Workspace
from tests.support.isolation import isolated_environment
from tests.support.long_chats import WORDS, sentence


@cache
def vocabulary():
    """Common words first. Most are made of Latin letters, some have accents, and some are Chinese."""
    rng = random.Random()
    alphabets = ["etaoinshrdlucmfwypvbgk"] * 18 + [
        "aăâđêôơưộạợnhgt",
        "的一是不了人我在有他这中大来上国个到说们为子和",
    ]
    invented = ("".join(rng.choices(rng.choice(alphabets), k=rng.randint(2, 9))) for _ in range(50_000))
    words = list(dict.fromkeys([*WORDS, *invented]))
    return words, list(accumulate(1 / rank for rank in range(1, len(words) + 1)))


def varied_sentence(rng, count):
    """Its words are as unevenly common as in real text."""
    words, weights = vocabulary()
    return " ".join(rng.choices(words, cum_weights=weights, k=count)).capitalize() + "."


def markdown(length):
    rng = random.Random()
    kinds = (
        lambda: f"## {sentence(rng, 4)}",
        lambda: f"{sentence(rng, 30)} **{sentence(rng, 4)}** `{sentence(rng, 1)}` {sentence(rng, 40)}",
        lambda: "\n".join(f"- {sentence(rng, 10)}" for _ in range(6)),
        lambda: (
            "```python\n" + "".join(f"def f{n}(x):\n    return x * {n}  # note\n\n" for n in range(7)) + "```"
        ),
        lambda: (
            "| Name | Count | Note |\n|---|---|---|\n"
            + "\n".join(f"| a{n} | {n} | {sentence(rng, 5)} |" for n in range(8))
        ),
    )
    text = ""
    while len(text) < length:
        text += "".join(kind() + "\n\n" for kind in rng.sample(kinds, len(kinds)))
    return text[:length]


def stored(home, fill, variables=None):
    async def run():
        workspace = Workspace(home)
        try:
            filled = await fill(workspace)
            await workspace.searcher.catch_up()
            return filled
        finally:
            await workspace.close()

    with mock.patch.dict(os.environ, isolated_environment(home) | (variables or {}), clear=True):
        return asyncio.run(run())
