"""Reading system tables."""
