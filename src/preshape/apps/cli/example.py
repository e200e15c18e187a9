"""The command that finds a bundled picture."""

from preshape.apps.cli.console import say


def example(name: str = "rocket", /) -> None:
    """Print the path of a bundled picture to try things on.

    Parameters
    ----------
    name
        rocket, gravel or coins.
    """
    from preshape.examples import EXAMPLES, example_path

    print(example_path(name))
    say(EXAMPLES[name])
