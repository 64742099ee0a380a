"""Cross-examines a would-be keep with evidence that the measured code cannot forge."""
