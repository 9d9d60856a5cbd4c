"""What is kept on disk: the model file, and where models are found."""
