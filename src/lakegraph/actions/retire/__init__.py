"""Taking tables from candidates to a proven saving. lakegraph itself drops nothing."""
