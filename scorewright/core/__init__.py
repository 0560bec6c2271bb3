"""The statistics: arrays and frames in, values out."""
