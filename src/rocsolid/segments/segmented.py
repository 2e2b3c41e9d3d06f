"""The rows of some models in segments: as a ranking with a group for each or, where those are very many, kept apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from rocsolid.arrays import Array
from rocsolid.counting.clusters import n_clusters
from rocsolid.counting.ranking import Kept, Ranking
from rocsolid.counting.regroup import LEFT_OUT, regrouped
from rocsolid.counting.shards import Shard, numbered_ids
from rocsolid.differences.contrasts import fit_each
from rocsolid.engines.job import Counted, Groups, Regrouper, TooManySegmentsError
from rocsolid.errors import method_name
from rocsolid.inputs.segments import column_names_in
from rocsolid.measures.metric import Metric
from rocsolid.runtime.caching import cached_property
from rocsolid.segments.grouping import with_context_of
from rocsolid.segments.tables import in_order, rows_at
from rocsolid.segments.whole_groups import GroupsApart, WholeGroups

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Tabled:
    """Segments of which this process has a table."""

    rankings: Sequence[Ranking]
    """Each model's ranking, with a group for each segment."""
    keys: Callable[[], "pl.DataFrame"]
    """Gives the key of each group. The keys are made on demand, since a mean has no use for them."""

    @property
    def tabled(self) -> "Tabled":
        """These segments."""
        return self

    @property
    def by(self) -> tuple[str, ...]:
        """The names of the segments' columns."""
        return tuple(self.keys().columns)

    def groups(self, metric: Metric, names: Sequence[Any] | None = None) -> WholeGroups:
        """Fits a metric. An error is put down to one of the models, if they have `names`."""
        if names is None:
            return WholeGroups(self.rankings, list(map(metric.fit, self.rankings)), metric)
        return WholeGroups(self.rankings, fit_each(dict(zip(names, self.rankings, strict=True)), metric), metric)

    @property
    def n_rows(self) -> int:
        """The number of rows that have a segment."""
        return int(self.rankings[0].tally.rows.sum())

    def pooled(self) -> Ranking:
        """Returns the first model's ranking of all segments together."""
        return regrouped(self.rankings[0], np.zeros(self.rankings[0].tally.n_groups, np.int64))

    def largest(self, number: int) -> "Tabled":
        """Keeps the segments with the most rows and, among equals, the first keys."""
        import polars as pl

        rows = self.rankings[0].tally.rows
        if number >= len(rows):
            return self
        keys, sizes = self.keys(), np.add(*rows.T)
        candidates = np.flatnonzero(sizes >= np.partition(sizes, -number)[-number])
        first = candidates[in_order(pl.Series(-sizes[candidates]), *rows_at(keys, candidates), first=number)]
        new_groups = np.full(len(rows), LEFT_OUT)
        new_groups[first] = np.arange(number)
        kept_keys = partial(pl.DataFrame.clone, rows_at(keys, first))
        return Tabled([regrouped(ranking, new_groups) for ranking in self.rankings], kept_keys)


@dataclass(frozen=True)
class _Recount:
    """The means of counting some models' rows again by segment, where they are not in memory."""

    wholes: Sequence[Ranking]
    regroup: Regrouper
    columns: Mapping[str, str]
    """Maps the title of each column of segments to its name in the data."""

    def tabled(self, **keywords: Any) -> Tabled:
        found: Groups = self.regroup.by_segment(list(self.columns.values()), **keywords)
        rankings, keys = [found.ranking], found.keys.clone()
        if (kept := found.ranking.kept) is not None:
            rankings += [kept.shards.count(own.kept.view) for own in self.wholes[1:] if own.kept is not None]
        keys.columns = list(self.columns)
        return Tabled(list(map(with_context_of, self.wholes, rankings)), partial(type(keys).clone, keys))


@dataclass(frozen=True)
class Apart:
    """So many segments that each is ranked where its rows are. Their table is made only if it is asked for."""

    _recount: _Recount
    _kept: Kept

    @cached_property
    def tabled(self) -> Tabled:
        """The table of all the segments, which is refused if it does not fit in memory."""
        return self._recount.tabled()

    @property
    def by(self) -> tuple[str, ...]:
        """The names of the segments' columns."""
        return tuple(self._recount.columns)

    def groups(self, metric: Metric, names: Sequence[Any] | None = None) -> GroupsApart:
        """Returns the groups in which a metric is fitted, shard by shard."""
        wholes = self._recount.wholes
        views = [self._kept.view if own.kept is None else own.kept.view for own in wholes]
        return GroupsApart.of(self._kept.shards, wholes, views, metric)

    @cached_property
    def n_rows(self) -> int:
        """The number of rows that have a segment."""
        return sum(self._kept.shards.map(_n_rows))

    def pooled(self) -> Ranking:
        """Returns the first model's ranking of all segments together."""
        found = self._kept.shards.regrouped(np.zeros(1, np.int64)).count(self._kept.view)
        return with_context_of(self._recount.wholes[0], found)

    def largest(self, number: int) -> Tabled:
        """Counts again the segments with the most rows, of which equals are taken in an arbitrary order."""
        sizes, ids = map(np.concatenate, zip(*self._kept.shards.map(partial(_largest_in, number)), strict=True))
        return self._recount.tabled(among=_largest(number, sizes, ids)[1])


Segmented: TypeAlias = Tabled | Apart


def _n_rows(shard: Shard) -> int:
    return shard.size if shard.count is None else int(shard.count.sum())


def _largest(number: int, sizes: Array, ids: Array) -> tuple[Array, Array]:
    first = np.lexsort([ids, -sizes])[:number]
    return sizes[first], ids[first]


def _largest_in(number: int, shard: Shard) -> tuple[Array, Array]:
    groups, ids = numbered_ids(np.asarray(shard.groups))
    return _largest(number, np.bincount(groups, shard.count), ids)


def counted_again(models: Sequence[Counted], segment: Any, *, may_be_apart: bool = True) -> Segmented | None:
    """Has an engine count some models again by the columns that `segment` names, or gives None if none has the rows."""
    whole, regroup = models[0].ranking, models[0].regroup
    if whole.sample is not None or regroup is None:
        return None
    names = column_names_in(list(segment.values()) if isinstance(segment, Mapping) else segment, method_name("by"))
    titles = segment if isinstance(segment, Mapping) else names
    recount = _Recount([own.ranking for own in models], regroup, dict(zip(map(str, titles), names, strict=True)))
    if may_be_apart:
        try:
            return recount.tabled(if_few=True)
        except TooManySegmentsError:
            if (kept := regroup.apart(names, n_clusters(whole))) is not None:
                return Apart(recount, kept)
    return recount.tabled()
