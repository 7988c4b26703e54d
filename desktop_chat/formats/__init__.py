"""Import and export, a file per format."""
