"""The stages between embeddings and the tagger. Each can be run alone."""
