"""Finding sentences by what they say."""
