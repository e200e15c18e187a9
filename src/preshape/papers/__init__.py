"""The papers' networks. Everything here imports torch, so it is loaded only when a task needs it."""
