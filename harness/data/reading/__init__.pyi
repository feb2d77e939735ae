from .attributes import attributes_of as attributes_of
from .attributes import read_columns as read_columns
from .cells.features import context_of as context_of
from .cells.numbering import id_numbers as id_numbers
from .cells.times import times_of as times_of
from .options import AttributeTable as AttributeTable
from .options import ReadOptions as ReadOptions
from .reader import read as read
