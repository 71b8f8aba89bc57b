"""What the estate holds: its summary, its diagrams, and all that is known of one asset."""
