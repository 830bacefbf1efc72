"""The distribution of a walk's stops, computed: one module for each kind of step."""
