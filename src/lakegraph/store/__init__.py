"""What is kept on disk: records, manifests and snapshots."""
