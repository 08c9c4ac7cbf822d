"""From a specification to designs that are solved and meet it."""
