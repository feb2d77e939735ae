"""The most that the reader accepts. Each limit is far above real use, and input past it is refused."""

#: Row numbers, and so the numbers of users and items, are 32 bits wide.
MOST_ROWS = 2_000_000_000
MOST_COLUMNS = 100_000
LONGEST_LINE = 16 << 20
LONGEST_ID = 1000
#: For a JSON array or a workbook, which is held whole as Python objects.
LARGEST_DOCUMENT = 500 << 20
