"""What models give back, the interface that they share, and the files and pages made of it."""
