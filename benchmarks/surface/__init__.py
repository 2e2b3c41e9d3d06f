"""Every public method and command at four sizes, beside its fastest peer, with the misses of the speed goals."""
