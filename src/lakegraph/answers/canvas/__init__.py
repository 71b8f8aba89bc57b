"""Assets and edges, for drawing and for flat exports."""
