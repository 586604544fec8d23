"""Which rank does what: costly jobs first, one rank a job while jobs are many, pools when they are few."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from hpcrun.runner.messages import Job

# An automatic pool stops growing at this size, or when a further rank would get less work than this.
LARGEST_POOL = 8
SMALLEST_SHARE_SECONDS = 5.0

_Entry = tuple[int, int, Job]  # the turn of a job's first stage, and its own


@dataclass
class Team:
    """A running job and its ranks, the leader first."""

    job: Job
    ranks: list[int] = field(default_factory=list)


class Schedule:
    """``pool`` is the number of ranks a job, or None to lend idle ranks to running jobs.

    Of the jobs that share a stage, one claims it, and the rest wait until it is stored. They then go first,
    so that stages do not pile up on the disk.
    """

    def __init__(self, jobs: Sequence[Job], ranks: Iterable[int], pool: int | None) -> None:
        self.teams: dict[int, Team] = {}
        self._pool = pool
        self._idle = deque(ranks)
        self._ready: list[_Entry] = []
        self._waiting: dict[str, list[_Entry]] = {}  # for each stage that a job has claimed
        self._claims: dict[str, list[str]] = {}
        self._stored: set[str] = set()
        turns: dict[str, int] = {}
        for index, job in enumerate(sorted(jobs, key=lambda job: -job.cost)):
            self._admit((turns.setdefault(job.stages[0], index), index, job))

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

    def stage_ready(self, leader: int, stage: str) -> None:
        """The job has stored ``stage``, and no longer needs those before it."""
        self._stored.add(stage)
        self._release(self.teams[leader].job, stage)

    def finish(self, leader: int) -> Job:
        """Free a team. The next job may try a stage that it has not announced."""
        team = self.teams.pop(leader)
        self._idle.extendleft(reversed(team.ranks))
        self._release(team.job, team.job.stages[-1])
        del self._claims[team.job.id]
        return team.job

    def _admit(self, entry: _Entry) -> None:
        job = entry[2]
        needed = list(takewhile(lambda stage: stage not in self._stored, reversed(job.stages)))
        if claimed := next((stage for stage in needed if stage in self._waiting), None):
            self._waiting[claimed].append(entry)
        else:
            self._waiting |= {stage: [] for stage in needed}
            self._claims[job.id] = needed
            heapq.heappush(self._ready, entry)

    def _release(self, job: Job, last: str) -> None:
        claims, passed = self._claims[job.id], job.stages[: job.stages.index(last) + 1]
        self._claims[job.id] = [stage for stage in claims if stage not in passed]
        for entry in sorted(e for stage in claims if stage in passed for e in self._waiting.pop(stage)):
            self._admit(entry)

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
