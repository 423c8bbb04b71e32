"""The trainable parts that models are composed from."""
