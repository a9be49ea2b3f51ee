"""Any predictor on any dataset: metrics, the paper's baselines, and reports."""
