"""Other people's models, as representations."""
