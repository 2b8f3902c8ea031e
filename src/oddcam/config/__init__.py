"""A site's settings, and reading them from a file."""
