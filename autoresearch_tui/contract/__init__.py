"""Goal, scope and settings, and the guards on paths and commands."""
