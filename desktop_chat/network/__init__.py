"""How connections leave this machine: proxy and trust, the same for providers and tools."""
