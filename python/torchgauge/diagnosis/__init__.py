"""Finds the module and the compiler's stage that make a result wrong."""
