"""Plates, structures and charts as SVG and HTML: for the report, the dashboard and Jupyter."""
