"""A run's results as typed numbers. The report is drawn from them, as other documents can be."""

from scorewright.core.checks import Checks
from scorewright.core.evaluation.challengers import ChallengerResults
from scorewright.core.evaluation.validation import ValidationResults
from scorewright.core.fitting.results import Fit
from scorewright.core.portfolio.results import PortfolioResults
from scorewright.core.value import Value
from scorewright.tasks.features.stage import FeatureResults
from scorewright.tasks.model.data import DataProfile, ModelData
from scorewright.tasks.model.stage import FittedModel, Renewal
from scorewright.tasks.rejects.inference import RejectInference
from scorewright.tasks.sample.labels import BadDefinition
from scorewright.tasks.segments.review import SegmentReview
from scorewright.tasks.segments.sources import SourceReview
from scorewright.tasks.strategy.fairness import FairnessResults
from scorewright.tasks.strategy.policy import StrategyResults
from scorewright.tasks.strategy.reasons import LearnedReasons
from scorewright.tasks.strategy.rules import RuleReview
from scorewright.tasks.strategy.stage import CreditStrategy
from scorewright.tasks.validation.stage import Validation


class ModelResults(Value):
    """`results.json`: all that no grade or cut-off changes. A stage that did not run gives None."""

    input_notes: tuple[str, ...]
    book_warnings: tuple[str, ...]
    portfolio: PortfolioResults | None
    bad_definition: BadDefinition
    features: FeatureResults
    profile: DataProfile
    fit: Fit | None
    rejects: RejectInference | None
    sources: SourceReview | None
    segments: SegmentReview | None
    renewal: Renewal | None
    validation: ValidationResults
    score_checks: Checks
    challengers: ChallengerResults | None

    @classmethod
    def of(
        cls, data: ModelData, profile: DataProfile, model: FittedModel, validation: Validation
    ) -> "ModelResults":
        return cls(
            input_notes=data.inputs.notes,
            book_warnings=data.book.warnings,
            portfolio=data.vintages.results,
            bad_definition=data.labels.definition,
            features=data.features.results,
            profile=profile,
            fit=model.fit,
            rejects=model.rejects,
            sources=model.sources,
            segments=model.segments,
            renewal=model.renewal,
            validation=validation.evaluation.results,
            score_checks=validation.checks,
            challengers=validation.challengers,
        )


class DecisionResults(Value):
    """`strategy.json`: the results that `cutoff` works out again."""

    policy: StrategyResults
    reasons: LearnedReasons
    fairness: FairnessResults | None
    rules: RuleReview | None

    @classmethod
    def of(cls, strategy: CreditStrategy) -> "DecisionResults":
        return cls(**{name: getattr(strategy, name) for name in cls.model_fields})
