"""The names that results give to their own columns. No factor or measure may take one."""

METHOD_KEYS = ("estimator", "smoother", "rule")
TRUTH = "true_dimensions"
RATES = ("indefinite", "correct", "under", "over", "failed")
# Of the answer minus the truth: its mean, its mean absolute value and its root mean square.
COUNT_ERRORS = ("bias", "mae", "rmse")
CONDITION_COUNTS = ("above", "wins")

RESERVED = {
    *METHOD_KEYS,
    TRUTH,
    *RATES,
    *COUNT_ERRORS,
    *CONDITION_COUNTS,
    *("condition", "replication", "dimensions", "dropped_items", "fallback", "error", "probability"),
    *("impossible_draws", "study", "replications", "mcse", "incomplete", "table", "measure", "percent"),
}
