"""Equilibria of networks and of general systems, exact or enclosed. See docs/rules/spectra.md."""
