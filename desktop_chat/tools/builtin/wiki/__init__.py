"""Searching and reading Wikipedia, or any other MediaWiki."""
