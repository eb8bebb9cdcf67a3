"""Where decisions go: text, CSV, a socket, SigMF annotations and a picture."""
