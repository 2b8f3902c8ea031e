"""The commands that ask a library questions."""
