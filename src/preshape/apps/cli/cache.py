"""The commands that list and clear the cache of learned weights."""

from cyclopts import App

from preshape.apps.cli.console import say

app = App(name="cache", help="List or clear the cache of learned weights.")


@app.default
@app.command(name="list")
def show() -> None:
    """List what the cache holds, the most recently used first."""
    from preshape.io.cache import WeightCache

    cache = WeightCache()
    entries = cache.entries()
    for entry in entries:
        header = entry.header
        stages = f"{header['finished']}/{header['stages']} stages"
        learned = f"{header['picture']!r} {header['part']}"
        print(f"{entry.last_used:%Y-%m-%d %H:%M} {entry.bytes / 1e6:7.2f} MB  {stages}  {learned}")
    say(f"{len(entries)} entries, {sum(entry.bytes for entry in entries) / 1e6:.1f} MB, in {cache.folder}")


@app.command
def clear() -> None:
    """Remove all cached weights."""
    from preshape.io.cache import WeightCache

    say(f"Removed {WeightCache().clear()} entries.")
