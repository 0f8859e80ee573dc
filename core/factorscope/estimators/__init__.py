"""The scikit-learn estimators: thin wrappers over the maths in the other folders."""
