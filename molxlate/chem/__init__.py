"""Chemistry without pixels or networks: sketches to molecules, labels to groups, and scoring."""
