"""The tools that read the code for flaws."""
