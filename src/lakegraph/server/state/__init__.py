"""What a running server keeps: the active workspace, its settings, its scans and its graph."""
