"""One module per source: how to fetch its records, and how to map a record to triples."""
