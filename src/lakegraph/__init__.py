"""A Databricks workspace as an RDF knowledge graph."""

__all__ = ["__version__"]
__version__ = "0.1.0"
