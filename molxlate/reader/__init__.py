"""The reader finds a drawing's atoms and bonds, and RDKit writes the InChI.

`reader.py` runs these stages in order:

    pose            the gauge estimates the bond length and the quarter turns
    crop            the ink, upright and at the networks' scale
    detector        the spotter proposes atoms, and the linker classifies them and their bonds
    evidence        those outputs, as negative log-probabilities
    search          the most probable graphs that obey valence
    labels          the speller reads labels such as CO2Et
    corrections     what is too fine for the networks, from `fine_details`
    view            all of the above at one pose, with `chem` making molecules of the graphs
    vote            more views if the first is unsure, and their vote
    coverage        the ink that the chosen molecule explains
    captions        the rest of the ink as text, which may name a salt or a racemate
    warnings        reasons to check the answer
    features        all of that as numbers
    confidence      a fitted model of whether it is a structure, and whether it is right
    rejection       declines what is not one structure

`small_molecules` gives a stretched drawing a second try. The Keras models are in `networks/`, and
their training is in `train/`.
"""
