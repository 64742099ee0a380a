"""The report as one web page that needs no other file, no network and no script."""
