"""The bill, and the work that it paid for."""
