"""From detections to events: threshold, link in time, describe."""
