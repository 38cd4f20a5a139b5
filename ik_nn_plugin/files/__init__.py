"""Cell files and tables."""
