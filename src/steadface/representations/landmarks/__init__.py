"""Dense landmarks and the pose of a face, learned from rendered heads."""
