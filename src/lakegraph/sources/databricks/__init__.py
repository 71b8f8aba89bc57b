"""The sources that read a Databricks workspace."""
