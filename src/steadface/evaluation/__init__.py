"""Protocols, read-outs, metrics and the audit. Returns plain result objects."""
