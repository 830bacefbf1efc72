"""The whole course of a fit: count the table, pose the problem, train, and write up the model."""

from functools import partial

from threadpoolctl import ThreadpoolController

from deciban.core.errors import located
from deciban.core.progress import Progress
from deciban.learn.fit.finish.writing_up import write_up
from deciban.learn.fit.posing import pose
from deciban.learn.fit.prepare.census import take_census
from deciban.learn.fit.prepare.decoding import RowDecoder
from deciban.learn.fit.prepare.drawn import draw
from deciban.learn.fit.problem.settings import Settings
from deciban.learn.fit.problem.setup import FitProblem
from deciban.learn.fit.training import train_in_passes, train_whole
from deciban.learn.model.card import Card
from deciban.learn.model.classes import find_classes
from deciban.learn.rows.source import RowSource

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
        decoded = source.parts(decoder.columns).map(decoder)
        census = decoded.total(partial(take_census, special=settings.binning.special))
        decoder.outcomes.check_length(census.rows)
        with located(field=settings.target):
            classes = find_classes(census.totals, settings.positive)
        names = [*decoder.kinds, *decoder.dated]
        written = {name: source.convention(name, census.span(name)) for name in names}
        problem = FitProblem(census, classes, draw(census, classes), decoder, settings, written)
        stages.begin("Fitting")
        posed = pose(problem, decoded)
        if census.is_whole:
            trained = train_whole(posed.setup, settings)
        else:
            trained = train_in_passes(posed.setup, settings, decoded, stages.begin)
        return write_up(problem, posed, trained, source)
