"""The statistics that reach verdicts. Pure: no git, files or clock."""
