"""Loopback stand-ins for Ansys's services. They prove wiring and names, and nothing about Ansys."""
