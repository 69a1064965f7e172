"""Figures and warnings about how work goes. They are worked out here, and sent nowhere."""
