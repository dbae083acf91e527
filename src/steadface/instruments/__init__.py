"""One function a command. The only place that joins models, data, caches and instruments."""
