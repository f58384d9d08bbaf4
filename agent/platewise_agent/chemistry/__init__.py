"""Structures, and how alike they are."""
