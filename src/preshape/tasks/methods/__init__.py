"""The ways of doing the tasks. This is the one place where the settings choose among them."""

from preshape.settings import Settings
from preshape.tasks.methods.engine import Draft, Engine
from preshape.tasks.methods.method import Method
from preshape.tasks.methods.painted import Painted
from preshape.tasks.methods.paper import Paper


def method_for(settings: Settings) -> Method:
    if settings.preset == "paper":
        return Paper(settings)
    if settings.preset == "draft":
        return Draft(settings)
    return Engine(settings) if settings.carry_detail else Painted(settings)
