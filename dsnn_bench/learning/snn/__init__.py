"""The layers of the similarity neural network."""
