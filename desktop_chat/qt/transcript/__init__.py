"""The transcript. Only the rows in view have widgets."""
