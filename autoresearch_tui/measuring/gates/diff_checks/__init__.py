"""The signs of a cheat that a diff can show. They read text, and know no git or session."""
