"""`serve`: a live page, an API for headsets, and guided capture."""
