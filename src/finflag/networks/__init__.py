"""The FLAG network and its GATv2 kernel."""
