"""Plots, charts and photo views. Those built on axes.py import pyqtgraph, which is slow to load."""
