"""From files and arrays to aligned pictures and their vectors, through the cache."""
