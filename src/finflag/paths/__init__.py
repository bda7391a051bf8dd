"""What stands beside the graph network (words, numbers, earlier calls), and the sum of them all."""
