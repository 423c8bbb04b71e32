"""From partial measures to the similarity of two rows."""
