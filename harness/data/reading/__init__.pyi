from .attributes import attributes_of as attributes_of
from .attributes import read_columns as read_columns
from .feature_columns import context_of as context_of
from .numbering import id_numbers as id_numbers
from .options import AttributeTable as AttributeTable
from .options import ReadOptions as ReadOptions
from .reader import read as read
from .times import times_of as times_of
