"""Changes to owners, comments and tags: drafted here, and written to the workspace only when told to."""
