"""Replay a training step as a CUDA graph. Its kernels are so small that launching them takes longer than they run."""

import threading
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Step = Callable[[int, Sequence[Tensor]], Sequence[Tensor]]
_RECORDING = threading.Lock()  # torch allows one recording at a time


class Replayed:
    """`step(turn, tensors)` must launch the same kernels whenever `turn` is the same, and must read no value back.

    What it returns is valid until the next call has begun.
    """

    def __init__(self, step: Step, device: torch.device) -> None:
        self.step, self.device, self.pool = step, device, torch.cuda.graph_pool_handle()
        self.inputs: list[Tensor] = []
        self.warm: set[int] = set()
        self.graphs: dict[int, tuple[torch.cuda.CUDAGraph, Sequence[Tensor]]] = {}

    def __call__(self, turn: int, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        self.inputs = self.inputs or [torch.empty_like(each) for each in tensors]
        for kept, given in zip(self.inputs, tensors, strict=True):
            kept.copy_(given)
        # Backward passes stay in this thread, or they would share one with the other threads' recordings.
        with torch.cuda.device(self.device), torch.autograd.set_multithreading_enabled(False):
            if turn not in self.warm:  # the first run fills caches, which a recording may not do
                self.warm.add(turn)
                return self.step(turn, self.inputs)
            if turn not in self.graphs:
                self.graphs[turn] = self._recorded(turn)
            graph, outputs = self.graphs[turn]
            graph.replay()
        return outputs

    def _recorded(self, turn: int) -> tuple[torch.cuda.CUDAGraph, Sequence[Tensor]]:
        """Not by `torch.cuda.graph`, which stops the whole card and empties its cache each time."""
        graph = torch.cuda.CUDAGraph()
        with _RECORDING, torch.cuda.stream(torch.cuda.Stream()):
            graph.capture_begin(self.pool, capture_error_mode="thread_local")
            try:
                return graph, self.step(turn, self.inputs)
            finally:
                graph.capture_end()
