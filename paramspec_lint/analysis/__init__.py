"""What a decorator does to a function. The codemod and the plugin read the same answer."""
