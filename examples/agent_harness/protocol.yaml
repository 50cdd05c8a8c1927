protocol_version: 1
title: Is the careful agent better than the sloppy one?
baseline: sloppy
candidate: careful
alpha: 0.05
min_runs: 6
rules:
  - {id: passes-more-often, metric: pass_rate, expect: candidate_better}
  - {id: no-more-false-claims, metric: false_success_rate, expect: not_worse}
  - {id: no-errors, metric: error_rate, max: 0}
