"""The truth check: does what the generators write really work? It needs no model."""
