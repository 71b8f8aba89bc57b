"""Where facts come from. A source fetches records, and maps each to triples."""
