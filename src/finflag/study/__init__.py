"""The main job: label, prepare, train and compare."""
