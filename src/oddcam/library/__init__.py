"""SQLite and media: where cameras, recordings, tracks and events are stored and found."""
