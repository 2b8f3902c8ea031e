"""Alerts: which are sent, the outbox that keeps them, and the channels."""
