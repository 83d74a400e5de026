"""From a module to sites: facts about decorators, with no syntax to emit."""
