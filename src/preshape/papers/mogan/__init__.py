"""MOGAN: vary, edit and animate a chosen region."""
