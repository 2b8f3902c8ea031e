"""From frames to what the models learn: patches, flow, covariance descriptors, bounded samples."""
