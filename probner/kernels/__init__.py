"""Compiled dynamic programs."""
