"""The built-in solver: mixed large-strain elements on the section, times a basis round the axis."""
