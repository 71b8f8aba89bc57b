"""Jobs, pipelines, compute, dashboards and the other objects of a workspace."""
