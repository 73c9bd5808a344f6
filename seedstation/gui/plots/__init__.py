"""Plots, charts and photo views. Those built on graph.py import pyqtgraph, which is slow to load."""
