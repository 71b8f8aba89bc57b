"""A snapshot in other engines: loaded into a SPARQL store and read from it, or written as Delta tables."""
