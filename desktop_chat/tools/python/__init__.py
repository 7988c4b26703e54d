"""A user's Python file as a source of tools. Its code runs in resources/python_worker."""
