"""Feature types, and the way from a file or a frame to a typed table."""
