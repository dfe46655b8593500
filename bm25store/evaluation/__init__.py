"""Measures a store's ranking on judged queries, and chooses k1 and b by them."""

from .files import read_qrels as read_qrels
from .files import read_queries as read_queries
from .files import write_run as write_run
