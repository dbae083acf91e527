"""One module a published table or figure, with the published values beside it."""
