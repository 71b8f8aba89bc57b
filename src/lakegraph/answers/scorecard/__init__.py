"""How well the estate is kept."""
