"""The Processing provider: thin algorithms around the engine."""
