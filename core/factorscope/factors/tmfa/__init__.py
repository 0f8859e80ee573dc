"""The tied mixture of factor analysers (Miguel 2014). Start with `model`."""
