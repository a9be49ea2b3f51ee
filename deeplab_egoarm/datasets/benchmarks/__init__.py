"""One reader for each public dataset.

A reader has `LANDMARK`, globs (joined by |) that find the dataset's root;
 `LAYOUT` and `SOURCE`, shown when it
finds nothing; and `read(root, spec)`.
"""
