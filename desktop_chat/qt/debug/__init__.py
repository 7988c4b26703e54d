"""The controls that pause, change and repeat calls."""
