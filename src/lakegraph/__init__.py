"""A Databricks workspace as an RDF knowledge graph."""
