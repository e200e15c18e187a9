"""A picture's subjects, found at most once."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preshape.errors import MissingExtraError
from preshape.learner import VERSION, Learner
from preshape.subjects.weights import load_networks, weight_files


@dataclass(eq=False)
class SubjectSearch:
    """Puts the mask on a learner when a task needs it, unless the user gave one."""

    given: bool  # whether the user did
    wanted: bool  # whether the networks are to find it
    weights: Sequence[str | os.PathLike[str]] = ()

    def identity(self, learner: Learner) -> object:
        """What stands for the subjects in a mark. The networks are not run, and are given up if they cannot be had."""
        if self.wanted and learner.subjects is None:
            if learner.cache and (entry := learner.cache.get(_key(learner))):
                learner.subjects = entry[1]["mask"]
            else:
                try:
                    weight_files(self.weights, learner.progress)
                except MissingExtraError as error:
                    self.wanted = False
                    warnings.warn(f"{error}, so subjects may be cut; --subject-weights takes local files", stacklevel=2)
        return "found" if self.wanted and not self.given else learner.subjects

    def run(self, learner: Learner) -> None:
        with learner.lock:
            self.identity(learner)
            if not self.wanted or learner.subjects is not None:
                return
            from preshape.subjects.finding import find_subjects

            if learner.progress:
                learner.progress("Finding the subjects", 0)
            detector, describer = load_networks(weight_files(self.weights))
            learner.subjects = mask = np.ascontiguousarray(find_subjects(detector, describer, learner.picture))
            if learner.cache:
                header = {"picture": learner.picture.name, "part": "subjects", "finished": 1, "stages": 1}
                learner.cache.put(_key(learner), header, {"mask": mask})


def _key(learner: Learner) -> str:
    return f"subjects {VERSION} {learner.digest}"
