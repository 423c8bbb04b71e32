"""How well models did: from splits to scores, tests and stored results."""
