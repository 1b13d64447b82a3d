"""Corpus types: documents for users, and flat arrays for the stages."""

from probner.corpus.documents import Document, Entity, Tokens
from probner.corpus.sentences import Sentences
from probner.corpus.spans import Spans

__all__ = ["Document", "Entity", "Sentences", "Spans", "Tokens"]
