import harness


class Within(harness.Metric):
    """The share of predictions that are close to the rating."""

    higher_is_better = True

    distance: float = harness.parameter(0.5, "How close counts.", gt=0)

    def measure(self, outcome: harness.Outcome) -> harness.Tally:
        return outcome.mean_over_rows(abs(outcome.predictions - outcome.test.values) <= self.distance)


@harness.hookimpl
def harness_metrics() -> dict[str, type[harness.Metric]]:
    return {"within": Within}
