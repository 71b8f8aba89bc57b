"""Keeping a server's state in its workspace: user state in a table, and scans in a volume."""
