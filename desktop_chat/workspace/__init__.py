"""Wires the parts together. Each user action exists once, here, for both front ends."""
