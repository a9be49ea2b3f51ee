"""DeepLabv3+ networks, and readers of the weights they start from."""
