"""Where the user writes, and chooses the model and tools."""
