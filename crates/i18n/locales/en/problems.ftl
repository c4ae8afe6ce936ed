problem-title-internal = Internal error
problem-title-malformed_request = Malformed request
problem-title-unauthorized = Not signed in
problem-title-forbidden = Not allowed
problem-title-not_found = Not found
problem-title-method_not_allowed = Method not allowed
problem-title-conflict = Conflict
problem-title-too_large = Request too large
problem-title-validation_failed = Validation failed
problem-title-idempotency_key_reused = Idempotency key reused
problem-title-too_many_requests = Too many requests
problem-title-unavailable = Unavailable
problem-internal = Something went wrong in Belfry. The cause is in its log.
problem-invalid = { $count ->
    [one] One thing needs mending.
    *[other] { $count } things need mending.
    }
