"""The weighted SNN: a learned similarity under a kernel regression."""
