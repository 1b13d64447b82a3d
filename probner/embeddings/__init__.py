"""Word vectors: contextual ones from a masked language model, and static tables."""
