"""Reject inference, and the evidence on whether it helped."""
