"""Adding tools, and the bench that lists them and runs one by hand."""
