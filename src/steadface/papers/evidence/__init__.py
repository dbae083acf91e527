"""Does the audit predict photographs? Rendered heads beside people, axis by axis."""
