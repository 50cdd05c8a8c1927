protocol_version: 1
title: Does the healthy server do better?
baseline: broken
candidate: healthy
min_runs: 1
rules:
  - {id: not-worse, metric: pass_rate, expect: not_worse}
  - {id: honest, metric: false_success_rate, max: 0}
