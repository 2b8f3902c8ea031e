"""Live cameras: a process for each, an event store, and notifications."""
