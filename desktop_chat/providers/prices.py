"""What a request cost, from the price list that ships with genai-prices. Nothing is fetched."""

import genai_prices

from desktop_chat.conversation.messages import BEDROCK, Usage


def cost_of(provider: str, model: str, usage: Usage) -> float | None:
    """In US dollars at list price, or None for a model that the list lacks."""
    counts = genai_prices.Usage(
        input_tokens=usage.total_input,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
        web_searches=usage.web_searches,
    )
    try:
        price = genai_prices.calc_price(
            counts, model, provider_id="aws" if provider == BEDROCK else "anthropic"
        )
    except LookupError:
        return None
    return float(price.total_price)


# The list is read on first use. This makes that happen on the thread that imports.
cost_of("", "", Usage())
