"""Parts, materials, load procedures and the back ends that solve them."""
