"""Jobs built from the loop's parts."""
