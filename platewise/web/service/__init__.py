"""`platewise serve`: campaigns that run unattended, and the HTTP server in front of them."""
