"""Abstract Meaning Representation: graphs, their files, and the parser."""
