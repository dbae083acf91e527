"""Rendered heads, their backgrounds and their variation."""
