"""From a network and a graph to the sentences, concepts and relations that decided the score."""
