"""Multi-task networks. Any architecture can be trained with any loss weighting."""
