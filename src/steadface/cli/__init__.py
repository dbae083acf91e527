"""The command: one small module a subcommand, which parses, calls the library and prints."""
