"""Lets an agent drive us: the MCP server, the skill, and what each host needs."""
