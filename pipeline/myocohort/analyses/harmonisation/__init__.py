"""Right-ventricular strain harmonised across sites."""
