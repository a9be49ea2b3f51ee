"""SavedModel and TFLite files, each checked after it is written."""
