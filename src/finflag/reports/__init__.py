"""Results and explanations as pages that work offline."""
