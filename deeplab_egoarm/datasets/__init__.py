"""Datasets as they are downloaded or made here, all read into the same `Sample`."""
