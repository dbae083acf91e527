"""Pictures, vectors and scores that users list in files of their own."""
