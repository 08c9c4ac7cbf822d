"""From finite-element simulation to tracked surrogate models of drivetrain mounts."""
