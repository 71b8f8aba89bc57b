"""dbt projects: their artifacts, the records that are kept of them, and those as triples."""
