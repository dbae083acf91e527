"""The designs of experiments, and what each reports."""
