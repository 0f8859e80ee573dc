"""The two papers as chains of cached stages: settings in, plain results out."""
