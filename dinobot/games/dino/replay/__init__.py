"""Looking inside a recording: the viewer, videos and feature maps."""
