"""What the networks for spectra and for photos share: training, weights and running."""
