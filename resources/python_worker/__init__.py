"""Runs a user's tools on their own interpreter, so: standard library only, from Python 3.9."""
