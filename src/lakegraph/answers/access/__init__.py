"""Who can read what."""
