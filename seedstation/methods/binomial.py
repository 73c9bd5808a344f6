"""Exact (Clopper-Pearson) limits of a share, from a count out of a total."""

CONFIDENCE = 0.95


def upper_limit(count: float, total: float, confidence: float = CONFIDENCE) -> float:
    """One-sided."""
    from scipy.special import betaincinv

    return float(betaincinv(count + 1, total - count, confidence)) if count < total else 1.0


def lower_limit(count: float, total: float, confidence: float = CONFIDENCE) -> float:
    return 1 - upper_limit(total - count, total, confidence)


def both_limits(count: float, total: float) -> tuple[float, float]:
    """Two-sided."""
    each_side = (1 + CONFIDENCE) / 2
    return lower_limit(count, total, each_side), upper_limit(count, total, each_side)
