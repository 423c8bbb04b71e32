"""How well models did: from splits to choices, scores and tests."""
