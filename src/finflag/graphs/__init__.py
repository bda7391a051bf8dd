"""Document graphs, their preparation, and the store that keeps it."""
