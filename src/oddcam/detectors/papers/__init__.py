"""The six reference detectors: those of the two papers, and their baselines."""
