"""The review screen: from the keeps of a session to a pull request."""
