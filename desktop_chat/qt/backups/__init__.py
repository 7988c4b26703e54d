"""Backups, restoring, and exporting everything."""
