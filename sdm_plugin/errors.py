"""Failures whose message is written for the user."""


class InputError(Exception):
    """An input cannot be used. The message names it and gives the remedy."""


class FitError(InputError):
    """One model cannot be fitted to these data, although others may be."""


class Cancelled(Exception):
    """The user stopped the run."""
