"""From a name to a choice: resolving it, the project's default, and roles."""
