"""Fitting images to the API's limits."""
