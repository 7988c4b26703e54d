"""Arithmetic that cannot run code or take long."""
