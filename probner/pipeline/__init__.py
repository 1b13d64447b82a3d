"""Recipes that chain the stages, the estimator, and its storage."""
