"""The models: from pictures to vectors."""
