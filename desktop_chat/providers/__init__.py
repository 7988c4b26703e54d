"""Model back ends: a request goes in, stream events come out."""
