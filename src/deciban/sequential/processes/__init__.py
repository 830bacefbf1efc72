"""Evidence against h0 when the size of the effect is unknown, and intervals valid at any time."""
