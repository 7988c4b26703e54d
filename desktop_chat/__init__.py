"""A desktop chat for Claude in which every tool call can be seen."""

__version__ = "0.1.0"
