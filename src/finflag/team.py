"""The processes that ``torchrun`` started together. Outside it, a team of one."""

import atexit
import datetime
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, distributed

# A process may wait while another prepares its share of a large corpus.
_LONGEST_WAIT = datetime.timedelta(days=2)


class Team(NamedTuple):
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes results."""
        return self.rank == 0

    def share[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Make each tensor the sum of every process's, in one exchange."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, total in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
                tensor.copy_(total.view_as(tensor))

    def gather[Item](self, share: Sequence[Item]) -> list[Item]:
        """The reverse of :meth:`share`. It waits for every process."""
        if self.size == 1:
            return list(share)
        shares: list[Sequence[Item]] = [()] * self.size
        distributed.all_gather_object(shares, share)
        return [shares[place % self.size][place // self.size] for place in range(sum(map(len, shares)))]

    def wait(self) -> None:
        self.gather([])


@cache
def team() -> Team:
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        return Team()
    if not distributed.is_initialized():
        if torch.cuda.is_available():
            torch.cuda.set_device(distributed.get_node_local_rank() % torch.cuda.device_count())
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        distributed.init_process_group(backend, timeout=_LONGEST_WAIT)
        atexit.register(distributed.destroy_process_group)
    return Team(distributed.get_rank(), distributed.get_world_size())
