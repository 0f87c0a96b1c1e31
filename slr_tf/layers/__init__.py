"""Attention, convolution and padding, shared by the networks."""
