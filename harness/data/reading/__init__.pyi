from .options import ReadOptions as ReadOptions
from .reader import context_of as context_of
from .reader import id_numbers as id_numbers
from .reader import read as read
from .reader import times_of as times_of
