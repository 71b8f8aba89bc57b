"""What nothing uses."""
