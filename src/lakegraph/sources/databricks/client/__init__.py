"""Auth, paging, retries and SQL: the only importer of the SDK and the SQL connector."""
