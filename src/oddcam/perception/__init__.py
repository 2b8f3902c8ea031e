"""From frames to what happens in them, whatever the light does and however the camera shakes."""
