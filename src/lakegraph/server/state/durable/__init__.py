"""User state and scans, kept in the workspace for a server whose disk does not last."""
