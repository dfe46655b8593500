"""The command line. Commands parse, call the library and print."""

from .main import main as main
from .main import run as run
