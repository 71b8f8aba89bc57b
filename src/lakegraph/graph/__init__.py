"""The vocabulary and IRIs, and how triples are loaded, inferred and derived."""
