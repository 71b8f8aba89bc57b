"""What a piece of Databricks SQL refers to."""
