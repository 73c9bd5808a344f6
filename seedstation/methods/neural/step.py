"""One step of training, and the same step captured as a CUDA graph, which a card replays without waiting for Python."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal

import torch
from torch import Tensor, nn

from seedstation.methods.neural.device import mixed_precision

Optimiser = Literal["adamw", "adam", "sgd"]  # SGD has momentum 0.9
Values = dict[Tensor, Tensor]  # a copy of each tensor that a step changes

MOST_SHAPES = 4  # an epoch's batches come in two sizes; each size needs its own graph
# A card adds up in no fixed order, and Adam makes a whole step of a gradient that is only rounding. A graph that
# misses its inputs, its rate or a part of the step is off by about 1.
AGREEMENT = 0.2

log = logging.getLogger(__name__)
warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")  # it warms up uncaptured


class Step:
    """Forward, backward and the optimiser's update. Nothing in it waits for the device or changes shape."""

    def __init__(self, network: nn.Module, kind: Optimiser, rate: float, weight_decay: float) -> None:
        self.network, self.full_rate = network, rate
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.device = self.parameters[0].device
        self.rate = torch.tensor(float(rate), device=self.device)  # a number would be frozen into a graph
        self.totals = torch.zeros(2, device=self.device)  # the samples' losses, and how many were right
        self.optimiser: torch.optim.Optimizer
        if kind == "sgd":
            self.optimiser = torch.optim.SGD(self.parameters, self.rate, 0.9, weight_decay=weight_decay, fused=True)
        else:
            self.optimiser = (torch.optim.AdamW if kind == "adamw" else torch.optim.Adam)(
                self.parameters, self.rate, weight_decay=weight_decay, fused=True, capturable=self.device.type == "cuda"
            )

    def __call__(self, inputs: Tensor, targets: Tensor, rate: float) -> None:
        self.rate.fill_(rate)
        self.at_set_rate(inputs, targets)

    def at_set_rate(self, inputs: Tensor, targets: Tensor) -> None:
        self.optimiser.zero_grad()
        with mixed_precision(self.device):
            scores = self.network(inputs)
        loss = nn.functional.cross_entropy(scores.float(), targets)
        loss.backward()
        self.optimiser.step()
        right = scores.argmax(1) == (targets.argmax(1) if targets.ndim == 2 else targets)
        self.totals += torch.stack([len(inputs) * loss.detach(), right.float().sum()])

    def changing(self) -> dict[str, list[Tensor]]:
        return {
            "weights": list(self.parameters),
            "running statistics": list(self.network.buffers()),
            "optimiser's state": [each for state in self.optimiser.state.values() for each in state.values()],
            "figures": [self.totals],
        }

    def values(self) -> Values:
        return {tensor: tensor.detach().clone() for part in self.changing().values() for tensor in part}

    @torch.no_grad()
    def restore(self, values: Values) -> None:
        """In place, since a graph knows tensors by their addresses. An optimiser's state of zeros is a fresh one."""
        for part in self.changing().values():
            for tensor in part:
                tensor.copy_(values[tensor]) if tensor in values else tensor.zero_()


class CudaRecorder:
    def __init__(self) -> None:
        # Its graphs can share their memory, since they run in turn and leave nothing in it.
        self._pool = torch.cuda.graph_pool_handle()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Warming up and recording need a stream of their own. This leaves it even if the recording broke."""
        torch.cuda.synchronize()
        try:
            with torch.cuda.stream(_side_stream()):
                yield
        finally:
            torch.cuda.synchronize()

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        graph, card = torch.cuda.CUDAGraph(), torch.cuda.current_device()
        generator = torch.cuda.default_generators[card]
        unspoilt = generator.clone_state()
        try:
            with torch.cuda.graph(graph, self._pool, _side_stream(), capture_error_mode="thread_local"):
                work()
        except Exception:
            # A broken capture leaves torch's generator and allocator capturing, and then the plain step fails too.
            generator.graphsafe_set_state(unspoilt)
            with suppress(RuntimeError):  # if the capture did end
                torch._C._cuda_endAllocateToPool(card, self._pool)
            raise
        return graph.replay


@cache
def _side_stream() -> torch.cuda.Stream:
    """One for all trainings, since cuBLAS keeps a workspace for each stream that it has met."""
    return torch.cuda.Stream()


@dataclass(frozen=True)
class _Recording:
    inputs: Tensor
    targets: Tensor
    rate: Tensor
    replay: Callable[[], None]

    def __call__(self, inputs: Tensor, targets: Tensor, rate: float) -> None:
        self.inputs.copy_(inputs)
        self.targets.copy_(targets)
        self.rate.fill_(rate)
        self.replay()


class CapturedStep:
    """Does what its plain step does. A recording is used only once it has changed the state as the plain step did."""

    def __init__(self, plain: Step, recorder: CudaRecorder) -> None:
        self._plain, self._recorder = plain, recorder
        self.recordings: dict[tuple[torch.Size, torch.Size], _Recording] = {}
        self.failed = False

    def __call__(self, inputs: Tensor, targets: Tensor, rate: float) -> None:
        shapes = inputs.shape, targets.shape
        if shapes not in self.recordings and len(self.recordings) < MOST_SHAPES and not self.failed:
            self._capture(inputs, targets)
        self.recordings.get(shapes, self._plain)(inputs, targets, rate)

    def _capture(self, inputs: Tensor, targets: Tensor) -> None:
        plain, before, fresh = self._plain, self._plain.values(), not self._plain.optimiser.state
        try:
            self.recordings[inputs.shape, targets.shape] = self._checked_recording(inputs, targets, before)
        except Exception as error:  # torch gives no narrower class. A fault of the step itself comes up again at once
            log.warning("The training step could not be captured, so the plain one is used: %s", str(error))
            self.failed = True
            self.recordings.clear()
            if fresh:
                plain.optimiser.state.clear()  # it may be half made
        plain.restore(before)

    def _checked_recording(self, inputs: Tensor, targets: Tensor, before: Values) -> _Recording:
        plain = self._plain

        def tried(step: Callable[[Tensor, Tensor, float], None]) -> Values:
            """Two steps, since a layer that starts at zero lets no gradient through in the first."""
            plain.restore(before)
            with _chance_kept(plain.device):
                step(inputs, targets, plain.full_rate / 2)
                step(inputs.roll(1, 0) / 2, targets.flip(0), plain.full_rate / 4)
            return plain.values()

        # It is recorded with zeros, so that anything frozen into it shows.
        fixed = torch.zeros_like(inputs), torch.zeros_like(targets)
        with self._recorder.aside():
            expected = tried(plain)  # which is also the warm-up that a capture needs
            plain.optimiser.zero_grad()
            plain.rate.zero_()
            with _chance_kept(plain.device):
                recording = _Recording(*fixed, plain.rate, self._recorder.record(lambda: plain.at_set_rate(*fixed)))
        replayed = tried(recording)
        for name, part in plain.changing().items():
            measures = [tensor for tensor in part if tensor.ndim and tensor.is_floating_point()]  # and not the counters
            change = _length([expected[tensor] - before.get(tensor, 0) for tensor in measures])
            if not _length([replayed[tensor] - expected[tensor] for tensor in measures]) <= AGREEMENT * change:
                raise ArithmeticError(f"a replay does not give the plain step's {name}")
        return recording


@contextmanager
def _chance_kept(device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        yield


def _length(tensors: list[Tensor]) -> float:
    return float(nn.utils.get_total_norm(tensors))
