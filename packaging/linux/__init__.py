"""The installer for Linux."""
