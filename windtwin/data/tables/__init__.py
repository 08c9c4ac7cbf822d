"""The one reader and writer of users' tables."""

from windtwin.data.tables.read import check_readable, read_table
from windtwin.data.tables.table import Table
from windtwin.data.tables.write import check_writable, write_table

__all__ = ["Table", "check_readable", "check_writable", "read_table", "write_table"]
