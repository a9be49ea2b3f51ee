"""Fine-tuning: settings, the input pipeline, losses, the optimiser and the loop."""
