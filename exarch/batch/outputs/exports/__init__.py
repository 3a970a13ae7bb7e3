"""The formats that a run is exported in."""
