"""What the weighted SNN adds to its layers to predict a number."""
