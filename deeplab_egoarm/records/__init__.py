"""`Sample`s to TFRecords and back, under the original DeepLab's keys and shard names."""

IMAGE = "image/encoded"
FILENAME = "image/filename"
MASK = "image/segmentation/class/encoded"
ATTRIBUTES = "egoarm/attributes"  # JSON; other readers pass over it
COVERS = "egoarm/covers"
VERSION = "egoarm/format_version"
