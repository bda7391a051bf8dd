"""From labelled calls to a fitted network: datasets, splits, the fit loop and metrics."""
