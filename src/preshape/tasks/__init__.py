"""What a model can be asked to make. Each task checks its inputs before any learning starts."""
