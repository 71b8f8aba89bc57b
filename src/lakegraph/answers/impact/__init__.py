"""What needs an asset, and what it needs."""
