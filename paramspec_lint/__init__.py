"""Give decorated Python functions their types back, and keep them."""
