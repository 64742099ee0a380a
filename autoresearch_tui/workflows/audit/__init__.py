"""`audit BASE..HEAD`: any two commits, measured and put through the gates without a session."""
