"""Scanning recordings: in pieces, on many cores or machines, and never twice."""
