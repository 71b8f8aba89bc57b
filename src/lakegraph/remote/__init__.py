"""The graph in other engines: a SPARQL store, and Delta tables."""
