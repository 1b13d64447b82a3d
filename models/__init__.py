"""Pyro programs that state a density. They have no training loop and know no file."""
