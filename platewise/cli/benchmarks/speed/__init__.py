"""The time and memory of each command, Python call and HTTP route, at two sizes."""
