"""What people say about the estate, and how it is laid over a snapshot."""
