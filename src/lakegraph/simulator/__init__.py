"""A loopback Databricks for the demo and the tests."""
