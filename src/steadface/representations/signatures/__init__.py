"""Templates, pooling and books, over any representation."""
