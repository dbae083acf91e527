"""Results to plots and self-contained HTML. Computes nothing."""
