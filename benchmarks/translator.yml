# The shipped translator. docs/translator.md has the commands, the hardware and the results.
preset: small
target: smiles
width: 160
expansion: 2
encoder_layers: 3
decoder_layers: 4
points: 40
steps: 5500
batch_size: 96
length_buckets: 4
rate: 0.006
warmup_steps: 600
cooldown: 0.5
weight_decay: 0.1
label_smoothing: 0
position_noise: 64
precision: mixed_bfloat16
