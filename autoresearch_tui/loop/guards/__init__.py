"""The rules that code enforces on an agent: in its diff, in sealed files, and in git."""
