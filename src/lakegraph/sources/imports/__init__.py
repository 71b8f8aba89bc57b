"""What people import from files: each importer, and the matching and mapping that they share."""
