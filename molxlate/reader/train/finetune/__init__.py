"""Fine-tuning the reader on pairs of an image and an InChI.

The reader learns from positions, and such pairs have none. So it first reads each image with the
answer in hand, and then trains on the drawings that it could make agree with their labels.
"""
