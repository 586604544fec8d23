"""Which rank does what: costly jobs first, one rank a job while jobs are many, pools when they are few."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from hpcrun.runner.messages import Job

# An automatic pool stops growing at this size, or when a further rank would get less work than this.
LARGEST_POOL = 8
SMALLEST_SHARE_SECONDS = 5.0


@dataclass
class Team:
    """A running job and its ranks, the leader first."""

    job: Job
    ranks: list[int] = field(default_factory=list)


class Schedule:
    """``pool`` is the number of ranks a job, or None to lend idle ranks to running jobs.

    Of the jobs that share a stage, one starts, and the rest wait until it has stored the stage.
    """

    def __init__(self, jobs: Sequence[Job], ranks: Iterable[int], pool: int | None) -> None:
        self.teams: dict[int, Team] = {}
        self._pool = pool
        self._idle = deque(ranks)
        self._ready: list[tuple[float, int, Job]] = []
        self._held: dict[str, deque[tuple[float, int, Job]]] = {}
        for entry in sorted((-job.cost, index, job) for index, job in enumerate(jobs)):
            if entry[2].stage in self._held:
                self._held[entry[2].stage].append(entry)
            else:
                self._held[entry[2].stage] = deque()
                self._ready.append(entry)  # in order, and so a heap

    def assign(self) -> Iterator[tuple[int, Team]]:
        """Put idle ranks to work. Yields each with its team, which it leads if it is the team's first."""
        size = self._pool or 1
        while self._ready and len(self._idle) >= size:
            team = Team(heapq.heappop(self._ready)[2])
            self.teams[self._idle[0]] = team
            for _ in range(size):
                yield self._enlist(team)
        while self._pool is None and self._idle and (neediest := self._neediest()):
            yield self._enlist(neediest)

    def stage_ready(self, leader: int) -> None:
        for entry in self._held.pop(self.teams[leader].job.stage, ()):
            heapq.heappush(self._ready, entry)

    def finish(self, leader: int) -> Job:
        """Free a team. If it has not announced its stage, the next job of that stage may try."""
        team = self.teams.pop(leader)
        self._idle.extendleft(reversed(team.ranks))
        if held := self._held.get(team.job.stage):
            heapq.heappush(self._ready, held.popleft())
        return team.job

    def _enlist(self, team: Team) -> tuple[int, Team]:
        team.ranks.append(self._idle.popleft())
        return team.ranks[-1], team

    def _neediest(self) -> Team | None:
        """Of the teams that may grow, the one that would take longest as it is."""
        may_grow = (
            team
            for team in self.teams.values()
            if len(team.ranks) + 1 <= min(LARGEST_POOL, team.job.cost / SMALLEST_SHARE_SECONDS)
        )
        return max(may_grow, key=lambda team: team.job.cost / len(team.ranks), default=None)
