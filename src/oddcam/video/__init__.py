"""Files and folders as timestamped frames, and clip writing."""
