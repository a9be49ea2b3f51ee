"""Using a model: `Segmenter`, edge refinement, steadiness over time, and `segment`."""
