"""Markdown, cut into chunks that can be drawn one at a time."""
