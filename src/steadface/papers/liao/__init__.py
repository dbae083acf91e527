"""Liao, Leibo & Poggio: signatures that pool over the orbits of templates."""
