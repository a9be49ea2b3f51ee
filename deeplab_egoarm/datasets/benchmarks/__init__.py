"""One reader for each public dataset.

A reader has `LANDMARK`, a glob that finds the dataset's root; `LAYOUT` and `SOURCE`, shown when it
finds nothing; and `read(root, spec)`.
"""
