"""What any trained model has learned, found by changing cells and predicting again."""
