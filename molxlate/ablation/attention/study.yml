# Is attention all you need? docs/ablation.md has the commands, the hardware and the results.
base:
  start_from: builtin:translator
  points: 40
  steps: 250
  rate: 0.001
  warmup_steps: 30
  cooldown: 1
  length_buckets: 2
  save_steps: 1000
  refiner_steps: 200
  precision: mixed_bfloat16
seeds: [0, 1, 2]
test_size: 4000
factors:
  convolutions: [0, 1]
  serial_blocks: [1, 3]
  search: [greedy, beam, refiner]
  # positions: [learned]
  # label_smoothing: [0.1]
  # ema: [0.99]
  # fgm: [0.5]
  # awp: [0.01]
