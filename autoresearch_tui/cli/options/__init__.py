"""The arguments of each command, apart from its work so that help and usage errors are instant."""
