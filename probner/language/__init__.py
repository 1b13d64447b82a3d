"""What differs between languages, and the types that a user asks for."""

from probner.language.languages import Language, detect_language, load_language
from probner.language.types import EntityType, resolve_types

__all__ = ["EntityType", "Language", "detect_language", "load_language", "resolve_types"]
