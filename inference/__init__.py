"""Inference methods. Each fits any model that offers what it needs."""
