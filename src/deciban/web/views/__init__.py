"""The page's views, one for each job."""

from deciban.web.views.base import File, View
from deciban.web.views.case import CaseView
from deciban.web.views.learn import LearnView
from deciban.web.views.screening import ScreeningView
from deciban.web.views.sequential import SequentialView
from deciban.web.views.study import StudyView

VIEWS = (CaseView, ScreeningView, StudyView, LearnView, SequentialView)

__all__ = ["VIEWS", "File", "View"]
