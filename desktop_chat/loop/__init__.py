"""The tool loop: request, run the calls, repeat."""
