"""Proposals: changes to what agents learn, held on a branch until someone accepts them."""
