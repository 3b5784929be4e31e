"""The papers' models, for any number of inputs, and the parts that they share."""
