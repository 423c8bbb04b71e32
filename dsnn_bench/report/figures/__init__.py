"""Which figures a report has, with their captions, and how each is painted."""
