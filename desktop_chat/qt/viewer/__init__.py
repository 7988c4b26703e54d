"""Shows a value as text, as a tree or raw, whatever its size."""
