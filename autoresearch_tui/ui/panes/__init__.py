"""The panes of the dashboard, one a file. Each is a function of a View."""
