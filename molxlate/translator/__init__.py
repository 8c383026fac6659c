"""The translator: an image encoder and a Transformer that decodes the InChI token by token.

`translator.py` runs these stages in order:

    drafts          in a worker, an ink map to one canvas for each run, by these three:
      preparation     the version that the run was trained with: its scale and frozen networks
      orientation     the bond length, and which way up the drawing goes
      canvas          specks removed, cropped, scaled and centred
    networks/       on the devices: trunk, encoder, decoder, then beam search or the refiner
    tokens          token ids to text
    answers         RDKit checks each text, and the most probable valid one is the `Reading`

`from_records` starts from stored canvases, and `reranker` scores the reader's candidates instead of
decoding. `config` has the settings, `spec` is a run's translator.json, and `folder` opens a run.
Only training needs `train/`. `data/` writes records and makes batches.
"""
