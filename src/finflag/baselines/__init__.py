"""Cheaper methods that FLAG has to beat."""
