"""Choosing among answers for a metric that is an edit distance: minimum Bayes risk."""

from collections.abc import Sequence

from Levenshtein import distance


def expected_distances(answers: Sequence[tuple[str, float]]) -> list[float]:
    """Each text's Levenshtein distance from the truth, if these weigh which text that is."""
    return [sum(weight * distance(own, text) for text, weight in answers) for own, _ in answers]
