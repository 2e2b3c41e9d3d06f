"""How much rounding is allowed for, so that neither the unit of the weights nor the order of a sum decides anything."""

ROUNDING = 1e-13
"""Two figures on a scale of about 1 that are this close are equal."""

SLACK = 1 + 1e-12
"""A limit times this is met at its very edge, though 0.29 * 100 is 28.999999999999996."""
