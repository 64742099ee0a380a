"""Watch, drive and review a coding agent's optimisation loop."""

__version__ = "0.1.0"
