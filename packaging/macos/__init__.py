"""The installer for macOS."""
