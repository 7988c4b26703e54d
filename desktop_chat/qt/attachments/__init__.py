"""Attached files, as the message box and the transcript show them."""
