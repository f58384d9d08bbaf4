"""Scoring conditions, and selecting a batch of them.

An acquisition `rule` turns a posterior into scores. An `objective` applies it to one target, to a
`tradeoff` of several, or to a `prior` alone. A `penalty` or a substrate scope wraps any of those.
"""
