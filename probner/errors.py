"""The error that users can act on."""


class ProbnerError(ValueError):
    """Bad input or an impossible request. The message is one line: the cause, then the remedy."""
