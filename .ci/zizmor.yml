rules:
  unpinned-uses:
    config:
      policies:
        # A commit cannot hold its own hash, so the examples name this action by its tag.
        mcpscore/action: ref-pin
        mcpscore/action/host: ref-pin
        "*": hash-pin
