"""The codemod: find the sites, plan their types, and rewrite them."""
