"""Find and type named entities in text that nobody has labelled."""
