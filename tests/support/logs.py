"""Small requests, as someone else's program might write them."""

ORDERS = {"name": "orders", "description": "Finds an order.", "input_schema": {"type": "object"}}


def asks(*ids):
    return {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": id_, "name": "orders", "input": {}} for id_ in ids],
    }


def result(id_):
    return {"type": "tool_result", "tool_use_id": id_, "content": f"{id_} is shipped"}


def request(*messages):
    first = {"role": "user", "content": "Where are A and B?"}
    setup = {"model": "claude-sonnet-5-6", "max_tokens": 1000, "system": "Track orders.", "tools": [ORDERS]}
    return {**setup, "messages": [first, *messages]}


BROKEN = request(asks("a", "b"), {"role": "user", "content": [result("b")]})
