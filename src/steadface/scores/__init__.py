"""Comparisons of samples, and every rate, threshold and interval that comes from them."""
