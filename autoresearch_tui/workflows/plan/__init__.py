"""From a plain goal to a session that is known to work, in seven phases with a check each."""
