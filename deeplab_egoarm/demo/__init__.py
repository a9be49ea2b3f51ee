"""The whole chain on generated footage."""
