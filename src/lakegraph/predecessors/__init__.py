"""The routes and shapes of Lattice and Forge, over our answers. Only the app's assembly imports them."""
