"""Reading a store of any size a page at a time, for a viewer."""
