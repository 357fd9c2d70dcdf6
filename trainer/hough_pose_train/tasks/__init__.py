"""For each network, how its examples are made and what its losses are."""
