"""What lakegraph does beyond answering."""
