"""One module per rule, each exposing `RULE`."""
