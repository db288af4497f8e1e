"""A model as a linear system in a loop with signals of bounded gain."""
