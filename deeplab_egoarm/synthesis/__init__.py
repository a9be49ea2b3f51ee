"""Labelled pictures without labelling: keying, compositing, and generated arms."""
