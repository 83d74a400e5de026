"""Read an experiment for the codemod: what is meant as a decorator, and what its body can bear."""
