# Is attention all you need? docs/ablation.md has the commands, the hardware and the results.
base:
  preset: small
  width: 96
  encoder_layers: 2
  decoder_layers: 2
  points: 16
  steps: 1600
  rate: 0.006
  warmup_steps: 150
  length_buckets: 2
  refiner_steps: 400
seeds: [0, 1, 2]
factors:
  convolutions: [0, 1, 2]
  serial_blocks: [1, 2, 4]
  search: [greedy, beam, refiner]
  # layers: [1, 3]
  # heads: [1, 8]
  # width: [64, 128]
  # positions: [learned]
  # label_smoothing: [0]
  # ema: [0.99]
  # fgm: [0.5]
  # awp: [0.01]
  # encoder: [t2t, efficientnet]
