"""The whole course of a fit: count the table, pose the problem, train, and write up the model."""

from dataclasses import replace
from functools import partial

from threadpoolctl import ThreadpoolController

from deciban.core.errors import located
from deciban.core.progress import Progress
from deciban.learn.fit.finish.writing_up import write_up
from deciban.learn.fit.posing import pose
from deciban.learn.fit.prepare.census import take_census
from deciban.learn.fit.prepare.decoder import RowDecoder
from deciban.learn.fit.prepare.drawn import draw
from deciban.learn.fit.problem.setup import FitProblem, Settings
from deciban.learn.fit.training import train_in_passes, train_whole
from deciban.learn.model.card import Card
from deciban.learn.model.classes import find_classes
from deciban.learn.rows.source import RowSource
from deciban.tables import Kind
from deciban.tables.inputs import KINDS

_LIBRARIES = ThreadpoolController()


class Stages:
    """Turns the progress of each pass into that of the whole, whose passes cannot be foretold."""

    def __init__(self, progress: Progress | None) -> None:
        self.progress, self.label, self.before, self.reached = progress, "Reading", 0.0, 0.0

    def begin(self, label: str) -> None:
        self.label, self.before = label, self.reached
        self.tick(0)

    def tick(self, done: float, _label: str = "") -> None:
        self.reached = max(self.reached, self.before + (1 - self.before) * done * 0.35)
        if done >= 1:
            self.before = self.reached
        if self.progress:
            self.progress(self.reached, self.label)


def fit_model(source: RowSource, decoder: RowDecoder, settings: Settings, stages: Stages) -> Card:
    # The matrices are small, and the cores are busy with batches.
    with _LIBRARIES.limit(limits=1, user_api="blas"):
        stages.begin("Counting")
        problem = _count(source, decoder, settings)
        if coded := problem.coded():
            kinds: dict[str, Kind] = {**decoder.kinds, **dict.fromkeys(coded, "category")}
            problem = _count(source, replace(decoder, kinds=kinds), settings)
        stages.begin("Fitting")
        posed = pose(problem)
        if problem.census.is_whole:
            trained = train_whole(posed.setup, settings)
        else:
            trained = train_in_passes(posed.setup, settings, problem.decoded, stages.begin)
        return write_up(problem, posed, trained, [*source.notes, *_coded_notes(coded, posed.ids)])


def _count(source: RowSource, decoder: RowDecoder, settings: Settings) -> FitProblem:
    decoded, binning = source.parts(decoder.columns).map(decoder), settings.binning
    census = decoded.total(partial(take_census, special=binning.special))
    decoder.outcomes.check_length(census.rows)
    with located(field=settings.target):
        classes = find_classes(census.totals, settings.positive)
    written = {n: source.convention(n, census.span(n)) for n in [*decoder.kinds, *decoder.dated]}
    drawn = draw(census, classes)
    return FitProblem(
        decoder.kinds, census, drawn, written, binning, classes, decoder, decoded, settings
    )


def _coded_notes(coded: list[str], ids: list[str]) -> list[str]:
    return [
        f"{name} was read as a category, since its heading says that its numbers are codes; "
        "if they are amounts, add " + KINDS.mention(f"{name}=number") + "."
        for name in coded
        if name not in ids
    ]
