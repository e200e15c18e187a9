"""Everything that touches the disk: pictures, masks, model files and the cache. Nothing here imports torch."""
