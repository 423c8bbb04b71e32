"""The weighted SNN: layers of learned similarities, stacked under one softmax."""
